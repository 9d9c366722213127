/* The traced run: stores what each side mapped, for the proof, and sets up what varies between
 * pairs. */

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/exec/events.h"
#include "harness/pair/trial.h"
#include "harness/process/interrupt.h"

static void describe_side(struct side_record *record, const struct trial *trial, size_t side,
                          const struct outcome *traced)
{
    const struct origin *origin = trial->sides->origin;
    record->command = secrets_conceal(workload_command(trial->workload, side));
    record->output_sha256 = xstrdup(traced->output_sha256);
    record->sampled = traced->sampled;
    for (size_t i = 0; i < traced->mapped.count; i++) {
        struct object_record *object = ARRAY_PUSH(record->objects, record->object_count);
        bool own;
        object->path = trial_name_file(trial, side, traced->mapped.items[i], &own);
        if (origin->inspect)
            origin->inspect(trial->sides, side, traced, traced->mapped.items[i], object);
        session_redact_note(trial->session, object->census.unknown);
    }
}

static char *rebuilt_code(const struct side_record *side)
{
    struct strbuf hashes = {0};
    for (size_t i = 0; i < side->object_count; i++)
        if (side->objects[i].census.code_sha256)
            strbuf_puts(&hashes, side->objects[i].census.code_sha256);
    return strbuf_take(&hashes);
}

/* Samples already stored must have come from the very code and input that run now. */
static bool check_unchanged(struct trial *trial, const struct reply *reply, struct error *err)
{
    for (size_t side = 0; side < trial->side_count; side++) {
        AUTO(side_record) now = {0};
        describe_side(&now, trial, side, &reply->outcomes[side]);
        const struct side_record *then = &trial->record->sides[side];
        AUTO_FREE char *code_then = rebuilt_code(then);
        AUTO_FREE char *code_now = rebuilt_code(&now);
        if (!then->sampled && !now.sampled && !text_equal(code_then, code_now))
            return session_refuse(trial->session, err,
                                  "cannot add to the study: what %s runs has changed; start a new "
                                  "study with another -o",
                                  trial->label);
    }
    const struct input_marks *marks = trial->record->input_marks;
    const char *changed =
        marks ? input_marks_change(marks, &trial->input_files, trial->launches[0].dir) : NULL;
    return !changed ||
           session_refuse(trial->session, err,
                          "cannot add to the study: %s has changed since %s was "
                          "measured on it; undo that, or start a new study with another -o",
                          changed, trial->label);
}

static void record_traces(struct trial *trial, const struct reply *reply)
{
    struct workload_record *record = trial->record;
    for (size_t side = 0; side < reply->count; side++)
        describe_side(ARRAY_PUSH(record->sides, record->side_count), trial, side,
                      &reply->outcomes[side]);
    if (!record->input_marks)
        record->input_marks = input_marks_take(&trial->input_files, trial->launches[0].dir);
    if (trial->sides->origin->review)
        trial->sides->origin->review(trial->sides, trial->workload, record);
}

static void find_inputs(struct trial *trial, const struct outcome *traced)
{
    const struct origin *origin = trial->sides->origin;
    for (size_t i = 0; origin->find_copies && i < traced->read.count; i++) {
        /* Code is written anew for each layout. */
        if (strlist_has(&traced->mapped, traced->read.items[i]))
            continue;
        AUTO(strlist) copies = {0};
        AUTO_FREE char *name = origin->find_copies(trial->sides, traced->read.items[i], &copies);
        if (name)
            inputs_add(&trial->inputs, name, &copies);
    }
    if (!trial->record->mismatch)
        trial->record->mismatch =
            inputs_find_unequal(&trial->inputs, trial->setup_start, trial->setup_end);
}

static void add_unshared(struct strlist *files, const struct strlist *own,
                         const struct strlist *other)
{
    for (size_t i = 0; i < own->count; i++)
        if (!strlist_has(other, own->items[i]))
            strlist_add_unique(files, own->items[i]);
}

/* Ready commands have no copies of their files that could change sides. */
static void find_lone_files(struct trial *trial, const struct reply *reply)
{
    for (size_t side = 0; trial->workload->side_runs.count && side < reply->count; side++) {
        const struct outcome *own = &reply->outcomes[side], *other = &reply->outcomes[!side];
        add_unshared(&trial->lone_files, &own->mapped, &other->mapped);
        add_unshared(&trial->lone_files, &own->read, &other->read);
    }
}

static void keep_findings(struct trial *trial, const struct reply *reply)
{
    struct traced *traced = &trial->traced;
    traced->ended_by_timer = true;
    for (size_t side = 0; side < reply->count; side++) {
        const struct outcome *outcome = &reply->outcomes[side];
        trial_note_input(trial, side, workload_command(trial->workload, side), outcome);
        traced->left_group |= outcome->left_group;
        traced->sampled |= outcome->sampled;
        traced->rss_kib += outcome_value(outcome, METRIC_MAX_RSS);
        traced->kills |= outcome->kills;
        traced->ended_by_timer &= outcome->ended_by_timer;
        traced->clock_reads = MAX(traced->clock_reads, outcome->clock_reads);
        traced->cpu_s[side] = outcome_value(outcome, METRIC_CPU_TIME) * 1e-9;
    }
}

/* An overlay copies a file at its first change. That would count as the workload's time, and in
 * lockstep it starts over with each turn, and so never ends. */
static void copy_up_front(struct trial *trial, const struct outcome *traced)
{
    for (size_t side = 0; side < trial->side_count; side++)
        strlist_extend(&trial->launches[side].view.copied, &traced->changed);
}

static void find_outside(struct trial *trial, const struct outcome *traced)
{
    const struct cache *cache = &trial->session->cache;
    AUTO(strlist) folders = trial_own_folders(trial);
    const struct launch *launch = &trial->launches[0];
    AUTO(strlist) paths = {0};
    strlist_extend(&paths, &traced->outside);
    if (launch->input && launch->mask)
        strlist_take(&paths, path_join(launch->dir, launch->input));
    for (size_t i = 0; i < paths.count; i++) {
        AUTO_FREE char *real = footprint_real_place(paths.items[i]);
        if (real && (footprint_is_outside(real, &folders) || cache_is_stray(cache, real)))
            footprint_add(&trial->outside, paths.items[i], USE_READ);
    }
}

static bool set_up_layouts(struct trial *trial, bool resumed, struct error *err)
{
    if (trial->record->single_layout || !trial_is_live(trial))
        return true;
    struct note *why_not = trial->session->study.plan.layouts == LAYOUTS_OFF
                               ? NOTE(CODE_LAYOUTS_OFF)
                               : trial->sides->origin->vary_layout(
                                     trial->sides, trial->record,
                                     (size_t)(trial->workload - trial->sides->target->workloads));
    if (!why_not)
        return true;
    if (!interrupt_check(err)) {
        note_free_at(&why_not);
        return false;
    }
    if (resumed)
        trial_fail(trial, why_not);
    else
        trial->record->single_layout = session_redact_note(trial->session, why_not);
    return true;
}

/* Only a function whose offset has a known distribution can be allowed for. */
static void keep_scattered(const struct trial *trial, size_t side)
{
    struct side_record *own = &trial->record->sides[side];
    bool varied = trial_is_live(trial) && !trial->record->single_layout;
    size_t kept = 0;
    for (size_t i = 0; i < own->hot_count; i++)
        if (varied && kept < MAX_HOT_FUNCTIONS &&
            !isnan(trial->sides->origin->locate(trial->sides, side, 0, &own->hot[i])))
            own->hot[kept++] = own->hot[i];
        else
            record_release(&hot_function_type, &own->hot[i]);
    own->hot_count = kept;
}

bool trial_trace(struct trial *trial, struct error *err)
{
    AUTO(reply) reply = {0};
    uint8_t order[MAX_SIDES];
    double start = session_now(trial->session);
    if (!trial_run(trial, &(struct pair_spec){.mode = JOB_TRACE, .stream = "proof"}, &reply, order,
                   err))
        return false;
    trial->pair_s = session_now(trial->session) - start;
    bool resumed = trial->record->state == WORKLOAD_MEASURING, all_ran = true;
    for (size_t side = 0; side < reply.count; side++)
        all_ran &= reply.outcomes[side].reading_count > 0;
    keep_findings(trial, &reply);
    const struct notes *warnings = &reply.outcomes[0].warnings;
    for (size_t i = 0; i < warnings->count; i++)
        trial_warn(trial, session_redact_note(trial->session, note_copy(&warnings->items[i])));
    if (all_ran && resumed && !check_unchanged(trial, &reply, err))
        return false;
    find_inputs(trial, &reply.outcomes[0]);
    find_lone_files(trial, &reply);
    trial_watch_written(trial, &reply);
    find_outside(trial, &reply.outcomes[0]);
    copy_up_front(trial, &reply.outcomes[0]);
    if (all_ran && !resumed)
        record_traces(trial, &reply);
    trial_end_if_invalid(trial);
    if (trial_accept(trial, &reply, NULL, NULL) &&
        !((resumed || trial_sample_time(trial, err)) && set_up_layouts(trial, resumed, err)))
        return false;
    for (size_t side = 0; !resumed && side < trial->record->side_count; side++)
        keep_scattered(trial, side);
    return true;
}
