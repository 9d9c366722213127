#include "harness/survey/survey.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "analysis/wording/sentences.h"
#include "harness/exec/events.h"
#include "harness/host/cpus.h"
#include "harness/process/clock.h"
#include "harness/process/env.h"
#include "harness/profile/job_sampler.h"
#include "harness/suite/workdir.h"

enum { FREQUENCY = 1999 };

/* The last run starts this long after the first ends, so that output with the time differs. */
static const double min_span_s = 1.05;

struct survey_run {
    struct survey *survey;
    struct runner *runner;
    struct launch launch;
    struct job_sampler sampler;
    double first_ended_s;
    struct strlist outputs; /* their hashes, in the order in which they first came */
};

static void survey_run_release(struct survey_run *run)
{
    launch_release(&run->launch);
    strlist_release(&run->outputs);
}

/* A traced run is not sampled. */
static bool run_once(struct survey_run *run, enum job_mode mode, struct reply *reply,
                     struct error *err)
{
    struct file_samples *files = &run->survey->files;
    struct sample_sink sink = {file_samples_count, .context = files};
    file_samples_expect(files, run->survey->command, &run->launch.argv);
    bool traced = mode == JOB_TRACE;
    run->sampler.activity = traced ? "trying the command" : "running the command";
    run->sampler.sinks[0] = traced ? NULL : &sink;
    run->sampler.fallback = traced ? NULL : files;
    AUTO_FREE char *cpus = cpus_format(&run->sampler.sampling.cpus);
    const struct job job = {mode, &run->launch, 1, cpus, .timeout_s = run->survey->timeout_s};
    bool ok = runner_run(run->runner, &job, job_sampler_start(&run->sampler), reply, err);
    job_sampler_finish(&run->sampler);
    run->sampler.sinks[0] = NULL;
    for (size_t i = 0; i < sink.spaces.object_count; i++)
        file_samples_add(files, sink.spaces.objects[i]->path, 0);
    spaces_release(&sink.spaces);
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
static bool try_command(struct survey_run *run, struct error *err)
{
    struct survey *survey = run->survey;
    AUTO(reply) reply = {0};
    run->launch.status = survey->status;
    if (!run_once(run, JOB_TRACE, &reply, err))
        return false;
    const struct outcome *outcome = reply.outcomes;
    secrets_learn_variables(&outcome->secrets);
    if (outcome->quiet_status == 1 && !survey->status) {
        survey->status = 1;
        return try_command(run, err);
    }
    if (outcome->failure)
        return explain_failure(outcome, err);
    for (size_t i = 0; i < outcome->warnings.count; i++) {
        AUTO_FREE char *warning = sentence_of(&outcome->warnings.items[i]);
        observer_note(run->sampler.observer, "The command was tried, and %s", warning);
    }
    strlist_add(&run->outputs, outcome->output_sha256);
    run->first_ended_s = clock_seconds();
    return true;
}

static bool add_run(struct survey_run *run, struct error *err)
{
    struct survey *survey = run->survey;
    AUTO(reply) reply = {0};
    if (!run_once(run, JOB_SEQUENTIAL, &reply, err))
        return false;
    const struct outcome *outcome = reply.outcomes;
    if (outcome->failure)
        return explain_failure(outcome, err);
    double cpu_s = outcome_value(outcome, METRIC_CPU_TIME) * 1e-9;
    survey->cpu_s += (cpu_s - survey->cpu_s) / (double)++survey->runs;
    survey->files.total +=
        run->sampler.refused ? 0 : cpu_s * (double)run->sampler.sampling.frequency;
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
    AUTO(survey_run) run = {survey, .runner = runner};
    struct job_sampler *sampler = &run.sampler;
    *sampler =
        (struct job_sampler){.sampling = {.cpus = cpus_take(&allowed, 1), .frequency = FREQUENCY},
                             .observer = observer,
                             .started_s = clock_seconds()};
    sampler->refused = !sampling_plan(&sampler->sampling, 1, &sampler->why_refused);
    run.launch = (struct launch){.dir = xstrdup(survey->workdir),
                                 .input = xstrdup(survey->input),
                                 .view = {.protects = true, .network = survey->network}};
    env_inherit(&run.launch.env);
    workdir_writable_folders(&run.launch.view.scratch, survey->workdir, survey->command);
    launch_set_command(&run.launch, survey->command);
    if (!try_command(&run, err))
        return false;
    for (bool last = false; !last;) {
        last = clock_seconds() - run.first_ended_s > min_span_s;
        if (!add_run(&run, err))
            return false;
    }
    survey->files.total = fmax(survey->files.total, numbers_sum(&survey->files.samples));
    return true;
}

void survey_release(struct survey *survey)
{
    free(survey->name);
    free(survey->command);
    free(survey->server);
    free(survey->ready);
    free(survey->metric);
    free(survey->workdir);
    free(survey->input);
    file_samples_release(&survey->files);
}
