#include "harness/survey/survey.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "analysis/wording/sentences.h"
#include "harness/exec/events.h"
#include "harness/host/cpus.h"
#include "harness/process/clock.h"
#include "harness/process/env.h"
#include "harness/profile/sampler.h"
#include "harness/profile/spaces.h"
#include "harness/suite/workdir.h"
#include "harness/survey/stops.h"

enum { FREQUENCY = 1999 };

/* The last run starts this long after the first ends, so that output with the time differs. */
static const double min_span_s = 1.05;

struct sampled_run {
    struct survey *survey;
    const struct observer *observer;
    double started_s, first_ended_s;
    struct launch launch;
    cpu_set_t cpus;
    struct sampling sampling;
    size_t ring_bytes;
    bool by_stops;
    struct strlist outputs; /* their hashes, in the order in which they first came */
    /* Of the run under way: */
    pid_t pid;
    struct sampler sampler;
    struct spaces spaces;
};

static void sampled_run_release(struct sampled_run *run)
{
    launch_release(&run->launch);
    strlist_release(&run->outputs);
}

static void handle(void *context, const struct perf_record *record)
{
    struct sampled_run *run = context;
    struct tally *tally = &run->survey->tally;
    if (record->kind != RECORD_SAMPLE) {
        spaces_follow(&run->spaces, record);
        return;
    }
    struct site site = process_locate(spaces_process(&run->spaces, record->pid), record->ip);
    tally_add(tally, site.object ? site.object->path : "[generated code]", 1);
}

static void attach(void *context, size_t launch, pid_t pid)
{
    (void)launch;
    struct sampled_run *run = context;
    struct error refusal;
    run->pid = pid;
    run->by_stops = run->by_stops || !sampler_open(&run->sampler, &run->sampling, run->ring_bytes,
                                                   pid, &run->cpus, &refusal);
    if (run->by_stops)
        sampler_release(&run->sampler);
}

static void ignore_start(void *context, size_t launch, pid_t pid)
{
    (void)context, (void)launch, (void)pid;
}

static void show_wait(void *context, int socket)
{
    const struct sampled_run *run = context;
    observer_progress(run->observer, "trying the command", clock_seconds() - run->started_s, 0, 0);
    poll(&(struct pollfd){socket, POLLIN, 0}, 1, 100);
}

static void drain(void *context, int socket)
{
    struct sampled_run *run = context;
    observer_progress(run->observer, "running the command", clock_seconds() - run->started_s, 0, 0);
    if (!run->by_stops) {
        samplers_wait(&(const struct sampler *){&run->sampler}, 1, socket);
        sampler_drain(&run->sampler, handle, run);
    } else if (poll(&(struct pollfd){socket, POLLIN, 0}, 1, 1) == 0 && run->pid) {
        stops_sample(&run->survey->tally, run->pid);
    }
}

static bool run_once(struct sampled_run *run, struct runner *runner, struct reply *reply,
                     struct error *err)
{
    struct survey *survey = run->survey;
    AUTO_FREE char *cpus = cpus_format(&run->cpus);
    struct job job = {
        .launches = &run->launch, .count = 1, .cpus = cpus, .timeout_s = survey->timeout_s};
    run->pid = 0;
    bool ok = runner_run(runner, &job, &(struct job_hooks){attach, drain, run}, reply, err);
    sampler_drain(&run->sampler, handle, run);
    for (size_t i = 0; i < run->spaces.object_count; i++)
        tally_add(&survey->tally, run->spaces.objects[i]->path, 0);
    sampler_release(&run->sampler);
    spaces_release(&run->spaces);
    return ok;
}

static bool explain_failure(const struct outcome *outcome, struct error *err)
{
    AUTO_FREE char *how = sentence_of(outcome->failure);
    return error_set(
        err, "the command %s%s", how,
        note_is(outcome->failure, CODE_BAD_EXIT)
            ? "\nIf it works outside fpab, the cause is fpab's sandbox, which keeps "
              "it from the network, running servers, devices and inherited descriptors."
            : "");
}

/* The first run is traced, which shows whether the sandbox keeps the command from its work. grep
 * and diff tell their answer by a status of 1, and complain when something is wrong. */
static bool try_command(struct sampled_run *run, struct runner *runner, struct error *err)
{
    struct survey *survey = run->survey;
    AUTO_FREE char *cpus = cpus_format(&run->cpus);
    const struct job job = {JOB_TRACE, &run->launch, 1, cpus, .timeout_s = survey->timeout_s};
    AUTO(reply) reply = {0};
    run->launch.status = survey->status;
    if (!runner_run(runner, &job, &(struct job_hooks){ignore_start, show_wait, run}, &reply, err))
        return false;
    const struct outcome *outcome = reply.outcomes;
    secrets_learn_variables(&outcome->secrets);
    if (outcome->quiet_status == 1 && !survey->status) {
        survey->status = 1;
        return try_command(run, runner, err);
    }
    if (outcome->failure)
        return explain_failure(outcome, err);
    for (size_t i = 0; i < outcome->warnings.count; i++) {
        AUTO_FREE char *warning = sentence_of(&outcome->warnings.items[i]);
        observer_note(run->observer, "The command was tried, and %s", warning);
    }
    strlist_add(&run->outputs, outcome->output_sha256);
    run->first_ended_s = clock_seconds();
    return true;
}

static bool add_run(struct sampled_run *run, struct runner *runner, struct error *err)
{
    struct survey *survey = run->survey;
    AUTO(reply) reply = {0};
    if (!run_once(run, runner, &reply, err))
        return false;
    const struct outcome *outcome = reply.outcomes;
    if (outcome->failure)
        return explain_failure(outcome, err);
    double cpu_s = outcome_value(outcome, METRIC_CPU_TIME) * 1e-9;
    survey->cpu_s += (cpu_s - survey->cpu_s) / (double)++survey->runs;
    survey->tally.ticks += run->by_stops ? 0 : cpu_s * (double)run->sampling.frequency;
    bool repeats = strlist_has(&run->outputs, outcome->output_sha256);
    strlist_add_unique(&run->outputs, outcome->output_sha256);
    /* Output that is new each time, or each second, is allowed for. Output that is usually the same
     * and now and then another would pass for a difference between the sides. */
    survey->output_varies |=
        repeats && !text_equal(outcome->output_sha256, run->outputs.items[run->outputs.count - 1]);
    return true;
}

bool survey_take(struct survey *survey, struct runner *runner, const struct observer *observer,
                 struct error *err)
{
    cpu_set_t allowed = cpus_candidates(NULL);
    AUTO(sampled_run)
    run = {survey, observer, clock_seconds(), .cpus = cpus_take(&allowed, 1),
           .sampling.frequency = FREQUENCY};
    struct error refusal;
    run.by_stops = !sampler_plan(&run.sampling, &run.ring_bytes, &run.cpus, 1, &refusal);
    run.launch = (struct launch){.dir = xstrdup(survey->workdir),
                                 .input = xstrdup(survey->input),
                                 .view = {.protects = true, .network = survey->network}};
    env_inherit(&run.launch.env);
    workdir_find_places(&run.launch.view.scratch, survey->workdir, survey->command);
    launch_set_command(&run.launch, survey->command);
    if (!try_command(&run, runner, err))
        return false;
    for (bool last = false; !last;) {
        last = clock_seconds() - run.first_ended_s > min_span_s;
        if (!add_run(&run, runner, err))
            return false;
    }
    survey->tally.ticks = fmax(survey->tally.ticks, numbers_sum(&survey->tally.samples));
    return true;
}

void survey_release(struct survey *survey)
{
    free(survey->command);
    free(survey->workdir);
    free(survey->input);
    tally_release(&survey->tally);
}
