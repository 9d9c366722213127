#include "harness/exec/job.h"

#include <math.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/process/env.h"
#include "harness/tool/words.h"

static const char *const mode_names[] = {"sequential", "lockstep", "trace", "paused", NULL};
static const char *const compared_names[] = {"nothing", "output", "all", NULL};

/* clang-format off */
const struct record_type launch_type = RECORD_TYPE(launch,
    FIELD(launch, program, NAME),
    FIELD(launch, argv, STRINGS),
    FIELD(launch, dir, NAME),
    FIELD(launch, env, STRINGS),
    FIELD(launch, input, STRING),
    FIELD(launch, mask, STRING),
    FIELD(launch, known_output, STRING),
    FIELD(launch, written, STRINGS),
    FIELD_OF(launch, view, RECORD, &view_type),
    FIELD_OF(launch, home, RECORD, &home_type),
    FIELD(launch, status, COUNT));

const struct record_type job_type = RECORD_TYPE(job,
    FIELD_OF(job, mode, ENUM, mode_names),
    FIELD_LIST(job, launches, count, &launch_type),
    FIELD(job, cpus, NAME),
    FIELD(job, events, STRINGS),
    FIELD(job, timeout_s, NUMBER),
    FIELD(job, turn_us, COUNT),
    FIELD(job, first_turn_us, COUNT),
    FIELD(job, pause_us, COUNT),
    FIELD(job, watched, BOOL),
    FIELD(job, kills, BOOL),
    FIELD(job, fast_cpu_clock, BOOL),
    FIELD(job, first_only, BOOL),
    FIELD(job, grace_s, NUMBER),
    FIELD(job, keep_output, BOOL),
    FIELD_OF(job, compares, ENUM, compared_names),
    FIELD(job, announced, BOOL),
    FIELD_LIST(job, clients, client_count, &launch_type),
    FIELD_LIST(job, checks, check_count, &launch_type),
    FIELD(job, client_cpus, STRING),
    FIELD(job, own_address, BOOL),
    FIELD(job, must_exit, BOOL),
    FIELD(job, settle_s, NUMBER));

static const struct record_type reading_type = RECORD_TYPE(reading,
    FIELD(reading, metric, NAME),
    FIELD(reading, value, NUMBER),
    FIELD_NOTE(reading, reason));

static const struct record_type sharing_type = RECORD_TYPE(sharing,
    FIELD(sharing, files, STRINGS),
    FIELD(sharing, unique, STRINGS),
    FIELD_NOTE(sharing, other),
    FIELD(sharing, changes_files, BOOL));

const struct record_type outcome_type = RECORD_TYPE(outcome,
    FIELD_NOTE(outcome, failure),
    FIELD(outcome, quiet_status, COUNT),
    FIELD(outcome, output, STRING),
    FIELD(outcome, output_hash, STRING),
    FIELD(outcome, output_sha256, STRING),
    FIELD_LIST(outcome, readings, reading_count, &reading_type),
    {"products", FIELD_ARRAY, offsetof(struct outcome, products.items), &product_type,
     offsetof(struct outcome, products.count)},
    FIELD(outcome, served_from_s, NUMBER),
    FIELD(outcome, served_to_s, NUMBER),
    FIELD(outcome, never_idle, BOOL),
    FIELD(outcome, life_cpu_s, NUMBER),
    FIELD(outcome, kernel_s, NUMBER),
    FIELD(outcome, gauge_ns, NUMBER),
    FIELD(outcome, unwaited_s, NUMBER),
    FIELD(outcome, delayed_s, NUMBER),
    FIELD(outcome, contended_s, NUMBER),
    FIELD(outcome, cpu_time_checked, BOOL),
    FIELD(outcome, forked, BOOL),
    FIELD(outcome, left_idle, BOOL),
    FIELD(outcome, left_busy, BOOL),
    FIELD(outcome, threaded, BOOL),
    FIELD(outcome, ended_by_timer, BOOL),
    FIELD_NOTES(outcome, crashes),
    FIELD_NOTES(outcome, warnings),
    FIELD(outcome, mapped, STRINGS),
    FIELD(outcome, mapped_beside, STRINGS),
    FIELD(outcome, read, STRINGS),
    FIELD(outcome, outside, STRINGS),
    FIELD(outcome, client_read, STRINGS),
    FIELD(outcome, client_mapped, STRINGS),
    FIELD(outcome, secrets, STRINGS),
    FIELD(outcome, listed, STRINGS),
    FIELD(outcome, written, STRINGS),
    FIELD(outcome, changed, STRINGS),
    FIELD_OF(outcome, sharing, RECORD, &sharing_type),
    FIELD(outcome, can_be_direct, BOOL),
    FIELD(outcome, emulation_stops, COUNT),
    FIELD(outcome, trace_stops, COUNT),
    FIELD(outcome, before_exec_s, NUMBER),
    FIELD(outcome, clock_reads, COUNT),
    FIELD(outcome, kills, BOOL),
    FIELD(outcome, ptrace_refused, BOOL),
    FIELD(outcome, left_group, BOOL));

const struct record_type reply_type = RECORD_TYPE(reply,
    FIELD(reply, held, COUNT),
    FIELD(reply, error, STRING),
    FIELD_LIST(reply, outcomes, count, &outcome_type));
/* clang-format on */

double outcome_value(const struct outcome *outcome, const char *metric)
{
    for (size_t i = 0; i < outcome->reading_count; i++)
        if (text_equal(outcome->readings[i].metric, metric))
            return outcome->readings[i].value;
    return NAN;
}

/* The PATH may lead into the private home, where a program appears only once it is looked for. */
static bool is_program(const void *context, const char *path)
{
    const struct launch *launch = context;
    struct error shows_when_run;
    home_copy_in(&launch->home, path, &(uint64_t){0}, &shows_when_run);
    return view_has_program(&launch->view, path);
}

void launch_set_command(struct launch *launch, const char *command)
{
    strlist_release(&launch->argv);
    string_replace(&launch->program, NULL);
    if (words_of_command(&launch->argv, command, &launch->env)) {
        const char *name = launch->argv.items[0];
        launch->program = strchr(name, '/') ? path_join(launch->dir, name)
                                            : env_search_path(&launch->env, launch->dir, name,
                                                              is_program, launch);
    }
    if (launch->program)
        return;
    strlist_release(&launch->argv);
    STRLIST_ADD(&launch->argv, "sh", "-e", "-c", command);
    launch->program = xstrdup("/bin/sh");
}

void launch_copy(struct launch *to, const struct launch *from)
{
    *to = (struct launch){xstrdup(from->program),
                          .dir = xstrdup(from->dir),
                          .input = xstrdup(from->input),
                          .mask = xstrdup(from->mask),
                          .known_output = xstrdup(from->known_output),
                          .status = from->status};
    if (!view_is_plain(&from->view))
        record_copy(&view_type, &to->view, &from->view);
    record_copy(&home_type, &to->home, &from->home);
    strlist_extend(&to->argv, &from->argv);
    strlist_extend(&to->env, &from->env);
    strlist_extend(&to->written, &from->written);
}

void launch_release(struct launch *launch)
{
    record_release(&launch_type, launch);
}

void job_release(struct job *job)
{
    record_release(&job_type, job);
}

void outcome_release(struct outcome *outcome)
{
    record_release(&outcome_type, outcome);
}

void reply_release(struct reply *reply)
{
    record_release(&reply_type, reply);
}
