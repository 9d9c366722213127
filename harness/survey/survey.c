#include "harness/survey/survey.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "analysis/wording/sentences.h"
#include "harness/exec/endpoint.h"
#include "harness/exec/events.h"
#include "harness/exec/traced_run.h"
#include "harness/host/cpus.h"
#include "harness/process/clock.h"
#include "harness/process/env.h"
#include "harness/profile/job_sampler.h"
#include "harness/sandbox/emulation.h"
#include "harness/sandbox/ready_view.h"
#include "harness/suite/workdir.h"
#include "harness/survey/endless.h"

enum { FREQUENCY = 1999 };

/* Runs go on for this long, which gives enough samples, and shows output that varies. */
static const double min_span_s = 1;
/* How long the first run watches idle processes that the command has left behind. */
static const double grace_s = 0.3;
/* How long a server gets to become idle, before and after its client. */
static const double settle_s = 5;

/* A client that may run for a fixed time takes between these. Checking a longer one takes too long.
 */
static const double min_fixed_s = 0.9, max_fixed_s = 40;
/* With two thirds of its time paused away, such a client gives its server a third of the work. */
static const double max_paused_share = 0.6;
/* A server that uses less CPU time than this has hardly been woken. */
static const double min_serving_s = 0.0002;
enum { TURN_US = 5000, CONFIRMATIONS = 3 };

struct timed_sample {
    const char *path; /* belongs to the sink's spaces */
    double monotonic_s;
};

struct survey_run {
    struct survey *survey;
    struct runner *runner;
    struct job job; /* every run is this job, in one mode or another */
    struct endpoints endpoints;
    struct job_sampler sampler;
    struct sample_sink sink; /* of the latest run */
    /* They are counted once it is known in which part of a server's life they fell. */
    struct timed_sample *samples;
    size_t sample_count;
    double least_cpu_s;     /* of any sampled run */
    struct strlist outputs; /* their hashes, in the order in which they first came */
};

static void survey_run_release(struct survey_run *run)
{
    job_release(&run->job);
    endpoints_release(&run->endpoints);
    spaces_release(&run->sink.spaces);
    free(run->samples);
    strlist_release(&run->outputs);
}

/* Arranges @launch as the derived suite will, so that what works here works there. */
static void prepare_launch(struct launch *launch, const struct survey_run *run, const char *command)
{
    const struct survey *survey = run->survey;
    *launch = (struct launch){.dir = xstrdup(survey->workdir),
                              .input = xstrdup(survey->input),
                              .view = {.protects = true,
                                       .network = survey->network,
                                       .is_emulated = view_must_be_emulated()}};
    env_inherit(&launch->env);
    endpoints_export(&run->endpoints, 0, &launch->env);
    workdir_writable_folders(&launch->view.scratch, survey->workdir, survey->command);
    if (survey->server) {
        workdir_writable_folders(&launch->view.scratch, survey->workdir, survey->server);
        strlist_take(&launch->view.shared, path_dir(env_get(&launch->env, "SOCKET")));
    }
    if (survey->server && !survey->network)
        workdir_named_sockets(&launch->view.vacated, survey->workdir, survey->server);
    launch_set_command(launch, command);
}

static bool prepare_job(struct survey_run *run, struct error *err)
{
    const struct survey *survey = run->survey;
    struct job *job = &run->job;
    cpu_set_t others = cpus_candidates(NULL), *own = &run->sampler.sampling.cpus;
    *own = cpus_take(&others, 1);
    CPU_XOR(&others, &others, own);
    *job = (struct job){.cpus = cpus_format(own), .timeout_s = survey->timeout_s};
    if (survey->server && !endpoints_reserve(&run->endpoints, 1, err))
        return false;
    prepare_launch(ARRAY_PUSH(job->launches, job->count), run,
                   survey->server ? survey->server : survey->command);
    if (!survey->server)
        return true;
    prepare_launch(ARRAY_PUSH(job->clients, job->client_count), run, survey->command);
    if (survey->ready)
        prepare_launch(ARRAY_PUSH(job->checks, job->check_count), run, survey->ready);
    job->client_cpus = cpus_format(CPU_COUNT(&others) ? &others : own);
    job->own_address = !endpoint_is_named(survey->server);
    job->settle_s = settle_s;
    return true;
}

/* What the user can do about a @failure beyond what its sentence says, or "". */
static const char *advice_for(const struct survey *survey, const struct note *failure)
{
    bool has_endpoint = survey->server && endpoint_is_named(survey->server);
    if (note_is(failure, CODE_CLIENT_FAILED) && has_endpoint && !endpoint_is_named(survey->command))
        return "\nThe client names neither $PORT nor $SOCKET. Put its address in single quotes, so "
               "that your shell leaves the variable to fpab.";
    if (!note_is(failure, CODE_BAD_EXIT))
        return "";
    if (survey->server && !has_endpoint)
        return "\nIf it cannot listen on its address in fpab's sandbox, write $PORT or $SOCKET in "
               "that place, here and in the client. Use single quotes, so that your shell leaves "
               "the variable to fpab.";
    if (has_endpoint && view_must_be_emulated())
        return "\nWithout user namespaces, all runs use the same real port. If the server finds "
               "that still in use, have it set SO_REUSEADDR, or give it $SOCKET.";
    return "\nIf it works outside fpab, the cause is fpab's sandbox, which keeps it from the "
           "network, running servers, devices and inherited descriptors.";
}

static bool explain_failure(const struct survey *survey, const struct outcome *outcome,
                            struct error *err)
{
    AUTO_FREE char *how = sentence_for(outcome->failure, true);
    return error_set(err, "the %s %s%s", survey_subject(survey), how,
                     advice_for(survey, outcome->failure));
}

/* An overlay cannot rename a folder that was there before, and before Linux 6.6 it cannot remove
 * one either. An emulated view can do both. */
static bool needs_emulation(const struct survey *survey, const struct note *failure)
{
    struct error unavailable;
    for (; failure && !survey->server && !survey->emulates; failure = failure->cause)
        if (note_is(failure, CODE_SANDBOX_REMOVE) || note_is(failure, CODE_SANDBOX_RENAME))
            return emulation_check(true, &unavailable);
    return false;
}

static void keep_sample(void *context, struct process *process, const struct perf_record *sample)
{
    struct survey_run *run = context;
    *ARRAY_PUSH(run->samples, run->sample_count) = (struct timed_sample){
        file_samples_path(&run->survey->files, process, sample), 1e-9 * (double)sample->time_ns};
}

/* Runs the job with the @hooks, which must call the sampler's. Its samples wait for count_run(). */
static bool run_sampled(struct survey_run *run, const struct job_hooks *hooks, struct reply *reply,
                        struct error *err)
{
    struct survey *survey = run->survey;
    spaces_release(&run->sink.spaces);
    run->sink = (struct sample_sink){keep_sample, .context = run};
    run->sample_count = 0;
    file_samples_expect(&survey->files, survey->server ? survey->server : survey->command,
                        &run->job.launches->argv);
    run->sampler.sinks[0] = &run->sink;
    bool ok = runner_run(run->runner, &run->job, hooks, reply, err);
    job_sampler_finish(&run->sampler);
    return ok;
}

/* Adds the latest sampled run to the survey. */
static void count_run(struct survey_run *run, const struct outcome *outcome, double cpu_s)
{
    struct survey *survey = run->survey;
    for (size_t i = 0; i < run->sample_count; i++) {
        const struct timed_sample *sample = &run->samples[i];
        if (!(outcome->served_to_s > 0) || (sample->monotonic_s >= outcome->served_from_s &&
                                            sample->monotonic_s <= outcome->served_to_s))
            file_samples_add(&survey->files, sample->path, 1);
    }
    for (size_t i = 0; i < run->sink.spaces.object_count; i++)
        file_samples_add(&survey->files, run->sink.spaces.objects[i]->path, 0);
    survey->cpu_s += (cpu_s - survey->cpu_s) / (double)++survey->runs;
    run->least_cpu_s = survey->runs > 1 ? fmin(run->least_cpu_s, cpu_s) : cpu_s;
    survey->wall_s = outcome_value(outcome, METRIC_WALL_TIME) * 1e-9;
    survey->files.total +=
        run->sampler.refused ? 0 : cpu_s * (double)run->sampler.sampling.frequency;
}

/* Output that is new each time, or each second, is allowed for. Output that is usually the same and
 * now and then another would pass for a difference between the sides. */
static void note_output(struct survey_run *run, const struct outcome *outcome)
{
    bool repeats = strlist_has(&run->outputs, outcome->output_hash);
    strlist_add_unique(&run->outputs, outcome->output_hash);
    run->survey->output_varies |=
        repeats && !text_equal(outcome->output_hash, run->outputs.items[run->outputs.count - 1]);
}

/* The first run is traced, which shows whether the sandbox keeps the command from its work. grep
 * and diff tell their answer by a status of 1, and complain when something is wrong. */
static bool try_command(struct survey_run *run, struct error *err)
{
    struct survey *survey = run->survey;
    struct job *job = &run->job;
    (survey->server ? job->clients : job->launches)->status = survey->status;
    job->mode = JOB_TRACE;
    job->grace_s = survey->server ? 0 : grace_s;
    run->sampler.activity = survey->server ? "trying the server" : "trying the command";
    AUTO(reply) reply = {0};
    AUTO(endless)
    endless = {survey, &job->launches->env, run->sampler.observer, .runner = run->runner->pid};
    if (!run_sampled(run, endless_watch(&endless, job_sampler_start(&run->sampler)), &reply, err))
        return false;
    const struct outcome *outcome = reply.outcomes;
    secrets_learn_variables(&outcome->secrets);
    if (!endless_check(&endless, outcome, err))
        return false;
    if (outcome->quiet_status == 1 && !survey->status) {
        survey->status = 1;
        return try_command(run, err);
    }
    if (needs_emulation(survey, outcome->failure)) {
        survey->emulates = job->launches->view.is_emulated = true;
        return try_command(run, err);
    }
    if (outcome->failure)
        return explain_failure(survey, outcome, err);
    for (size_t i = 0; i < outcome->warnings.count; i++) {
        AUTO_FREE char *warning = sentence_for(&outcome->warnings.items[i], true);
        observer_note(run->sampler.observer, "The %s was tried, and %s", survey_subject(survey),
                      warning);
    }
    /* Only ptrace keeps track of a server that goes into the background. */
    job->watched = survey->server && outcome->forked;
    job->kills = outcome->kills;
    strlist_extend(&job->launches->view.copied, &outcome->changed);
    job->launches->view.is_direct = outcome->can_be_direct;
    strlist_extend(&survey->client_files, &outcome->client_mapped);
    note_output(run, outcome);
    double cpu_s = traced_run_plain_cpu_s(outcome);
    if (cpu_s > 0 && !run->sampler.refused)
        count_run(run, outcome, cpu_s);
    return true;
}

static bool add_run(struct survey_run *run, struct error *err)
{
    AUTO(reply) reply = {0};
    run->job.mode = JOB_SEQUENTIAL;
    run->job.grace_s = 0;
    run->sampler.activity = run->survey->server ? "running the server" : "running the command";
    run->sampler.fallback = &run->survey->files;
    if (!run_sampled(run, job_sampler_start(&run->sampler), &reply, err))
        return false;
    if (reply.outcomes->failure)
        return explain_failure(run->survey, reply.outcomes, err);
    count_run(run, reply.outcomes, outcome_value(reply.outcomes, METRIC_CPU_TIME) * 1e-9);
    note_output(run, reply.outcomes);
    return true;
}

/* Most tools that put load on a server run for a fixed time by default. The study would find that
 * out too (see probe/clock_check.c), but only after its builds. */
static bool check_client_work(struct survey_run *run, struct error *err)
{
    if (run->survey->server && run->survey->cpu_s < min_serving_s)
        return error_set(err, "the server did next to nothing while its client ran. See that the "
                              "client uses this server, and gives it about a second of work");
    if (!run->survey->server || run->survey->wall_s < min_fixed_s ||
        run->survey->wall_s > max_fixed_s)
        return true;
    double most_s = 0;
    for (int i = 0; i < CONFIRMATIONS; i++) {
        AUTO(reply) reply = {0};
        struct job paused = run->job;
        paused.mode = JOB_PAUSED;
        paused.turn_us = TURN_US;
        paused.pause_us = 2 * paused.turn_us;
        observer_status(run->sampler.observer, "checking that the client's work is fixed");
        if ((i && !add_run(run, err)) || !runner_run(run->runner, &paused, NULL, &reply, err))
            return false;
        most_s = fmax(most_s, outcome_value(reply.outcomes, METRIC_CPU_TIME) * 1e-9);
        if (reply.outcomes->failure || most_s >= max_paused_share * run->least_cpu_s)
            return true;
    }
    return error_set(err,
                     "the client runs for a fixed time (the server did %.0f%% less when both were "
                     "paused), so the server's CPU time cannot show a cost. Give the client a "
                     "number of requests or bytes in place of a duration",
                     100 * (1 - most_s / run->least_cpu_s));
}

bool survey_take(struct survey *survey, struct runner *runner, const struct observer *observer,
                 struct error *err)
{
    AUTO(survey_run) run = {survey, .runner = runner};
    struct job_sampler *sampler = &run.sampler;
    *sampler = (struct job_sampler){
        .sampling.frequency = FREQUENCY, .observer = observer, .started_s = clock_seconds()};
    if (!prepare_job(&run, err))
        return false;
    sampler->refused = !sampling_plan(&sampler->sampling, 1, &sampler->why_refused);
    if (!try_command(&run, err))
        return false;
    while (!survey->runs || clock_seconds() - sampler->started_s < min_span_s)
        if (!add_run(&run, err))
            return false;
    if (!check_client_work(&run, err))
        return false;
    survey->files.total = fmax(survey->files.total, numbers_sum(&survey->files.samples));
    return true;
}

const char *survey_subject(const struct survey *survey)
{
    return survey->server ? "server" : "command";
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
    strlist_release(&survey->client_files);
}
