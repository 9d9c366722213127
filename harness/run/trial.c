#include "harness/run/trial.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/rng.h"
#include "analysis/base/text.h"
#include "analysis/study/draws.h"
#include "harness/builder/prefix.h"
#include "harness/exec/reported.h"
#include "harness/host/cpus.h"
#include "harness/run/preflight.h"
#include "harness/system/env.h"

/* Set-up may generate large inputs, so a tight limit on the run does not bind it. */
static const double min_setup_timeout_s = 600;

static const char *side_name(const struct trial *trial, size_t side)
{
    return trial->session->study.plan.variants.items[side];
}

struct trial trial_for(struct session *session, const struct target *target, size_t index,
                       size_t workload, const struct side *sides)
{
    return (struct trial){.session = session,
                          .target = target,
                          .workload = &target->workloads[workload],
                          .record = &session->study.targets[index].workloads[workload],
                          .sides = sides,
                          .side_count = session->study.plan.variants.count,
                          .label =
                              xasprintf("%s/%s", target->name, target->workloads[workload].name)};
}

const char *trial_command(const struct trial *trial, size_t side)
{
    if (trial->sides[side].command)
        return trial->sides[side].command;
    return trial->workload->server ? trial->workload->server : trial->workload->run;
}

bool trial_is_live(const struct trial *trial)
{
    return trial->record->state == WORKLOAD_PENDING || trial->record->state == WORKLOAD_MEASURING;
}

void trial_fail(struct trial *trial, const char *format, ...)
{
    struct error message;
    va_list args;
    va_start(args, format);
    vsnprintf(message.text, sizeof(message.text), format, args);
    va_end(args);
    trial->record->state = WORKLOAD_FAILED;
    string_replace(&trial->record->failure, session_redact(trial->session, message.text));
    observer_note(trial->session->observer, "%s: %s", trial->label, message.text);
}

void trial_invalidate(struct trial *trial, const char *reason)
{
    trial->record->state = WORKLOAD_DONE;
    trial->record->proof = PROOF_INVALID;
    string_replace(&trial->record->proof_reason, xasprintf("invalid: %s", reason));
    observer_note(trial->session->observer, "%s: invalid: %s", trial->label, reason);
}

static bool set_surroundings(struct launch *launch, const struct trial *trial,
                             const struct build *build, struct error *err)
{
    launch->dir = build ? xstrdup(build->tree) : getcwd(NULL, 0);
    if (!launch->dir)
        return error_errno(err, "cannot find the current folder");
    env_inherit(&launch->env);
    env_set(&launch->env, "PWD", launch->dir);
    endpoint_export(&trial->endpoint, &launch->env);
    if (build) {
        AUTO_FREE char *scratch = path_join(build->dir, "tmp");
        env_use_plain_locale(&launch->env);
        env_set(&launch->env, "TMPDIR", scratch);
        env_set(&launch->env, "BUILD", build->tree);
        env_set(&launch->env, "SUITE", trial->target->dir);
        env_set(&launch->env, "PREFIX", build->prefix);
        prefix_export_for_running(&launch->env, build->prefix);
        launch->mask = xstrdup(path_base(build->dir));
    }
    env_apply(&launch->env, &trial->workload->env);
    return true;
}

static bool run_setup(struct trial *trial, size_t side, struct error *err)
{
    struct launch *launch = &trial->launches[side];
    launch_set_command(launch, trial->workload->setup);
    struct job job = {.launches = launch,
                      .count = 1,
                      .cpus = trial->cpus,
                      .timeout_s = fmax(trial->workload->timeout_s, min_setup_timeout_s)};
    AUTO(reply) reply = {0};
    if (!runner_run(trial->session->runner, &job, NULL, &reply, err))
        return false;
    if (reply.outcomes[0].failure)
        trial_fail(trial, "its setup under '%s' %s", side_name(trial, side),
                   reply.outcomes[0].failure);
    return true;
}

static void note_absence(struct trial *trial, const char *metric, const char *reason)
{
    workload_record_absent(trial->record, metric, reason);
    if (trial->session->study.plan.strict_counters || text_equal(metric, trial->record->primary))
        trial_fail(trial, "cannot count %s: %s", metric, reason);
}

static bool plan_passes(struct trial *trial, const cpu_set_t *cpus, struct error *err)
{
    char **primary = &trial->record->primary;
    if (!preflight_primary(primary, trial->workload, err))
        return false;
    cpu_set_t before = cpus_allowed();
    struct pmu pmu = pmu_for(cpus, "/sys/devices");
    if (!cpus_pin(cpus, err))
        return false;
    passes_plan(&trial->passes, &pmu, &trial->session->study.plan.events,
                *primary && events_is_counter(*primary) ? *primary : NULL);
    for (size_t i = 0; i < trial->passes.absent_count && trial_is_live(trial); i++)
        note_absence(trial, trial->passes.absent[i].metric, trial->passes.absent[i].reason);
    return cpus_pin(&before, err);
}

static bool add_client(struct trial *trial, const char *command, struct error *err)
{
    struct launch *client = &trial->clients[trial->client_count++];
    if (!set_surroundings(client, trial, trial->sides[0].build, err))
        return false;
    launch_set_command(client, command);
    return true;
}

static bool prepare_clients(struct trial *trial, const cpu_set_t *claimed, const cpu_set_t *used,
                            struct error *err)
{
    cpu_set_t rest;
    CPU_XOR(&rest, claimed, used);
    rest = cpus_take(&rest, 1);
    trial->client_cpus = cpus_format(&rest);
    if (!add_client(trial, trial->workload->run, err))
        return false;
    trial->clients[0].input = xstrdup(trial->launches[0].input);
    return !trial->workload->ready || add_client(trial, trial->workload->ready, err);
}

bool trial_prepare(struct trial *trial, const cpu_set_t *claimed, struct error *err)
{
    const struct workload *workload = trial->workload;
    cpu_set_t cpus = cpus_take(claimed, preflight_cpus(&trial->session->study.plan, workload));
    trial->cpus = cpus_format(&cpus);
    string_replace(&trial->record->cpus, xstrdup(trial->cpus));
    if (!plan_passes(trial, &cpus, err) ||
        (workload->server && !endpoint_init(&trial->endpoint, err)))
        return false;
    for (size_t side = 0; side < trial->side_count && trial_is_live(trial); side++) {
        struct launch *launch = &trial->launches[side];
        if (!set_surroundings(launch, trial, trial->sides[side].build, err) ||
            (workload->setup && !run_setup(trial, side, err)))
            return false;
        launch_set_command(launch, trial_command(trial, side));
        launch->input = workload->input ? env_expand(&launch->env, workload->input) : NULL;
    }
    return !workload->server || prepare_clients(trial, claimed, &cpus, err);
}

bool trial_run(struct trial *trial, const struct round_spec *spec, struct reply *reply,
               uint8_t *order, struct error *err)
{
    uint64_t seed = draws_seed(trial->session->study.plan.seed, trial->label, spec->stream);
    struct rng rng = {rng_derive(seed, "round", spec->number)};
    draws_order(order, trial->side_count, seed, spec->number);
    struct launch launches[MAX_SIDES];
    for (size_t i = 0; i < trial->side_count; i++)
        launches[i] = (spec->launches ? spec->launches : trial->launches)[order[i]];
    struct job job = {
        .mode = spec->mode,
        .launches = launches,
        .count = trial->side_count,
        .cpus = trial->cpus,
        .events = spec->job_hooks ? (struct strlist){0}
                                  : trial->passes.sets[spec->number / 2 % trial->passes.count],
        .timeout_s = fmax(spec->timeout_s, trial->workload->timeout_s),
        .turn_us = spec->turn_us,
        .keep_output = trial->workload->report.name && !trial->workload->report.file,
        .clients = trial->clients,
        .client_count = trial->client_count,
        .client_cpus = trial->client_cpus,
        /* Nothing periodic on the machine can then fall on one side again and again. */
        .first_turn_us = 1 + rng_below(&rng, spec->turn_us + 1)};
    if (!runner_run(trial->session->runner, &job, spec->job_hooks, reply, err))
        return false;
    struct outcome by_side[MAX_SIDES];
    for (size_t i = 0; i < trial->side_count; i++)
        by_side[order[i]] = reply->outcomes[i];
    memcpy(reply->outcomes, by_side, trial->side_count * sizeof(*by_side));
    return true;
}

static void note_other_output(struct trial *trial, size_t side, const char *when)
{
    if (!trial->workload->check_output) {
        if (!trial->sides[0].build)
            strlist_add_unique(&trial->record->warnings,
                               "the outputs differ (--check-output makes that invalid)");
        return;
    }
    AUTO_FREE char *reason =
        xasprintf("the outputs of '%s' and '%s' differ%s%s", side_name(trial, 0),
                  side_name(trial, side), when,
                  trial->sides[0].build
                      ? ": if the workload prints times or addresses, set 'check_output: false'"
                      : "");
    trial_invalidate(trial, reason);
}

bool trial_accept(struct trial *trial, struct reply *reply, const char *when)
{
    for (size_t side = 0; side < reply->count && trial_is_live(trial); side++)
        if (reply->outcomes[side].failure)
            trial_fail(trial, "under '%s'%s, it %s", side_name(trial, side), when,
                       reply->outcomes[side].failure);
    for (size_t side = 1; side < reply->count && trial_is_live(trial); side++)
        if (!text_equal(reply->outcomes[side].output_sha256, reply->outcomes[0].output_sha256))
            note_other_output(trial, side, when);
    const struct self_report *report = &trial->workload->report;
    struct error why;
    for (size_t side = 0; report->name && side < reply->count && trial_is_live(trial); side++)
        if (!reported_collect(&reply->outcomes[side], trial->record, report,
                              trial->launches[side].dir, &why))
            trial_fail(trial, "under '%s'%s, its own result cannot be read: %s",
                       side_name(trial, side), when, why.text);
    return trial_is_live(trial);
}

bool trial_measure(struct trial *trial, uint32_t layout, struct error *err)
{
    struct workload_record *record = trial->record;
    struct round_spec spec = {.mode = record->schedule == SCHEDULE_LOCKSTEP ? JOB_LOCKSTEP
                                                                            : JOB_SEQUENTIAL,
                              .turn_us = record->turn_us,
                              .stream = SAMPLES_STREAM,
                              .number = record->series.count};
    struct round round = {.layout = layout};
    AUTO(reply) reply = {0};
    inputs_compare(&trial->inputs, &record->warnings);
    double start = interrupt_awake_seconds();
    inputs_deal(&trial->inputs, draws_seed(trial->session->study.plan.seed, trial->label, "inputs"),
                spec.number, &record->warnings);
    if (!trial_run(trial, &spec, &reply, round.order, err))
        return false;
    AUTO_FREE char *when = xasprintf(" in round %zu", record->series.count);
    if (!trial_accept(trial, &reply, when))
        return true;
    trial->round_s = interrupt_awake_seconds() - start;
    record->series.spent_s += trial->round_s;
    series_add_round(&record->series, &round);
    for (size_t side = 0; side < reply.count; side++)
        for (size_t i = 0; i < reply.outcomes[side].reading_count; i++) {
            const struct reading *reading = &reply.outcomes[side].readings[i];
            if (!reading->reason)
                series_set(&record->series, record->series.count - 1, reading->metric, side,
                           reading->value);
            else if (trial_is_live(trial))
                note_absence(trial, reading->metric, reading->reason);
        }
    return store_round(&trial->session->store, trial->target->name, record, err);
}

void trial_release(struct trial *trial)
{
    free(trial->label);
    free(trial->cpus);
    for (size_t side = 0; side < trial->side_count; side++)
        launch_release(&trial->launches[side]);
    for (size_t i = 0; i < trial->client_count; i++)
        launch_release(&trial->clients[i]);
    free(trial->client_cpus);
    endpoint_release(&trial->endpoint);
    passes_release(&trial->passes);
    inputs_release(&trial->inputs);
}
