#include "harness/run/trial.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/rng.h"
#include "analysis/base/text.h"
#include "analysis/findings/origin.h"
#include "analysis/report/sentences.h"
#include "analysis/study/codes.h"
#include "analysis/study/draws.h"
#include "harness/exec/events.h"
#include "harness/exec/reported.h"
#include "harness/host/cpus.h"
#include "harness/run/preflight.h"
#include "harness/system/env.h"

/* Set-up may generate large inputs, so a tight limit on the run does not bind it. */
static const double min_setup_timeout_s = 600;

/* A process that outlives the first may sleep this long before it goes to work. */
static const double first_grace_s = 0.25;

static const char *side_name(const struct trial *trial, size_t side)
{
    return trial->session->study.plan.variants.items[side];
}

struct trial trial_for(struct session *session, struct target_record *target, struct sides *sides,
                       size_t workload)
{
    return (struct trial){.session = session,
                          .target = target,
                          .workload = &sides->target->workloads[workload],
                          .record = &target->workloads[workload],
                          .sides = sides,
                          .side_count = sides->count,
                          .grace_s = sides->target->workloads[workload].server ? 0 : first_grace_s,
                          .label =
                              xasprintf("%s/%s", target->name, target->workloads[workload].name)};
}

char *trial_name_file(const struct trial *trial, size_t side, const char *path, bool *own)
{
    const struct origin *origin = trial->sides->origin;
    char *name = origin->name_file ? origin->name_file(trial->sides, side, path) : NULL;
    *own = name != NULL;
    return name ? name : session_redact(trial->session, path);
}

bool trial_is_live(const struct trial *trial)
{
    return trial->record->state == WORKLOAD_PENDING || trial->record->state == WORKLOAD_MEASURING;
}

static void announce(const struct trial *trial, const struct note *note)
{
    AUTO_FREE char *sentence = sentence_of(note);
    observer_note(trial->session->observer, "%s: %s", trial->label, text_or_unknown(sentence));
}

void trial_warn(struct trial *trial, struct note *warning)
{
    struct notes *warnings = &trial->record->warnings;
    size_t before = warnings->count;
    notes_add(warnings, warning);
    if (warnings->count > before)
        announce(trial, &warnings->items[before]);
}

void trial_fail(struct trial *trial, struct note *failure)
{
    announce(trial, failure);
    trial->record->state = WORKLOAD_FAILED;
    note_replace(&trial->record->failure, session_redact_note(trial->session, failure));
}

void trial_end_if_invalid(struct trial *trial)
{
    AUTO(proof) proof = proof_of(&trial->session->study.plan, trial->target, trial->record);
    if (proof.status != PROOF_INVALID)
        return;
    announce(trial, proof.reason);
    trial->record->state = WORKLOAD_DONE;
}

static bool enter(const struct trial *trial, struct error *err)
{
    struct sides *sides = trial->sides;
    return !sides->origin->enter ||
           sides->origin->enter(sides, (size_t)(trial->workload - sides->target->workloads), err);
}

static bool set_surroundings(struct launch *launch, const struct trial *trial, size_t side,
                             struct error *err)
{
    launch->dir = getcwd(NULL, 0);
    env_inherit(&launch->env);
    endpoint_export(&trial->endpoint, &launch->env);
    if (trial->sides->origin->surround)
        trial->sides->origin->surround(trial->sides, side, launch);
    if (!launch->dir)
        return error_errno(err, "cannot find the current folder");
    env_set(&launch->env, "PWD", launch->dir);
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
    if (!runner_run(&trial->session->platform->runner, &job, NULL, &reply, err))
        return false;
    if (reply.outcomes[0].failure)
        trial_fail(trial, note_because(NOTE(CODE_SETUP_FAILED, "side", side_name(trial, side)),
                                       note_copy(reply.outcomes[0].failure)));
    return true;
}

static void note_absence(struct trial *trial, const char *metric, const struct note *reason)
{
    workload_record_absent(trial->record, metric, reason);
    if (trial->session->study.plan.strict_counters || text_equal(metric, trial->record->primary))
        trial_fail(trial,
                   note_because(NOTE(CODE_COUNTER_MISSING, "metric", metric), note_copy(reason)));
}

static bool plan_passes(struct trial *trial, const cpu_set_t *cpus, struct error *err)
{
    char **primary = &trial->record->primary;
    if (!preflight_primary(primary, trial->workload, err))
        return false;
    const char *always = *primary && events_is_counter(*primary) ? *primary : NULL;
    if (!trial->session->platform->runner.ops->plan_passes(
            &trial->passes, cpus, &trial->session->study.plan.events, always, err))
        return false;
    for (size_t i = 0; i < trial->passes.absent_count && trial_is_live(trial); i++)
        note_absence(trial, trial->passes.absent[i].metric, trial->passes.absent[i].reason);
    return true;
}

static bool add_client(struct trial *trial, const char *command, struct error *err)
{
    struct launch *client = &trial->clients[trial->client_count++];
    if (!set_surroundings(client, trial, 0, err))
        return false;
    launch_set_command(client, command);
    return true;
}

static cpu_set_t choose_cpus(struct trial *trial, const cpu_set_t *claimed)
{
    core_finder *core_of = trial->session->platform->host->core_of;
    size_t count = preflight_cpus(&trial->session->study.plan, trial->workload);
    if (!trial->workload->server)
        return cores_take(core_of, claimed, count);
    cpu_set_t client = cores_take_apart(core_of, claimed), rest;
    CPU_XOR(&rest, claimed, &client);
    cpu_set_t cpus = cores_take(core_of, &rest, count);
    trial->client_cpus = cpus_format(&client);
    if (cores_overlap(core_of, &client, &cpus))
        trial_warn(trial, NOTE(CODE_SIBLING_THREADS, "client_cpu", trial->client_cpus));
    return cpus;
}

static bool prepare_clients(struct trial *trial, struct error *err)
{
    if (!add_client(trial, trial->workload->run, err))
        return false;
    trial->clients[0].input = xstrdup(trial->launches[0].input);
    return !trial->workload->ready || add_client(trial, trial->workload->ready, err);
}

bool trial_prepare(struct trial *trial, const cpu_set_t *claimed, struct error *err)
{
    const struct workload *workload = trial->workload;
    cpu_set_t cpus = choose_cpus(trial, claimed);
    trial->cpus = cpus_format(&cpus);
    string_replace(&trial->record->cpus, xstrdup(trial->cpus));
    if (!enter(trial, err) || !plan_passes(trial, &cpus, err) ||
        (workload->server && !endpoint_init(&trial->endpoint, err)))
        return false;
    clock_gettime(CLOCK_REALTIME, &trial->setup_start);
    for (size_t side = 0; side < trial->side_count && trial_is_live(trial); side++) {
        struct launch *launch = &trial->launches[side];
        if (!set_surroundings(launch, trial, side, err) ||
            (workload->setup && !run_setup(trial, side, err)))
            return false;
        launch_set_command(launch, workload_command(workload, side));
        launch->input = workload->input ? env_expand(&launch->env, workload->input) : NULL;
    }
    clock_gettime(CLOCK_REALTIME, &trial->setup_end);
    return !workload->server || prepare_clients(trial, err);
}

/* Workspaces keep workloads apart, but not what they read and write elsewhere. */
static void check_outside(struct trial *trial)
{
    const char *path = trial_is_live(trial) ? footprint_change(&trial->outside) : NULL;
    if (!path)
        return;
    note_replace(
        &trial->record->mismatch,
        session_redact_note(trial->session, NOTE(CODE_OUTSIDE_FILE_CHANGED, "path", path)));
    trial_end_if_invalid(trial);
}

bool trial_run(struct trial *trial, const struct round_spec *spec, struct reply *reply,
               uint8_t *order, struct error *err)
{
    check_outside(trial);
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
        .events = spec->hooks ? (struct strlist){0}
                              : trial->passes.sets[spec->number / 2 % trial->passes.count],
        .timeout_s = fmax(spec->timeout_s, trial->workload->timeout_s),
        .turn_us = spec->turn_us,
        .pause_us = spec->pause_us,
        .watched = trial->forks || spec->watched,
        .kills = trial->traced.kills,
        .hurried = spec->hurried,
        .grace_s = trial->grace_s,
        .keep_output = trial->workload->report.name && !trial->workload->report.file,
        .clients = trial->clients,
        .client_count = trial->client_count,
        .client_cpus = trial->client_cpus,
        /* Nothing periodic on the machine can then fall on one side again and again. */
        .first_turn_us = 1 + rng_below(&rng, spec->turn_us + 1)};
    if (!enter(trial, err) ||
        !runner_run(&trial->session->platform->runner, &job, spec->hooks, reply, err))
        return false;
    struct outcome by_side[MAX_SIDES];
    for (size_t i = 0; i < trial->side_count; i++)
        by_side[order[i]] = reply->outcomes[i];
    memcpy(reply->outcomes, by_side, trial->side_count * sizeof(*by_side));
    footprint_renew(&trial->outside);
    trial_note_oddities(trial, spec, reply);
    return true;
}

static void note_other_output(struct trial *trial, size_t side, const char *when, const char *value)
{
    if (!trial->workload->check_output) {
        if (trial->workload->note_output)
            notes_add(&trial->record->warnings, NOTE(CODE_OUTPUTS_UNCHECKED));
        return;
    }
    const char *key = trial->sides->target->file ? "check_output" : NULL;
    note_replace(&trial->record->mismatch,
                 NOTE(CODE_OUTPUTS_DIFFER, "baseline", side_name(trial, 0), "side",
                      side_name(trial, side), "key", key, when, value));
    trial_end_if_invalid(trial);
}

static void fail_run(struct trial *trial, size_t side, const struct note *cause, const char *when,
                     const char *value)
{
    if (cause)
        trial_fail(trial,
                   note_because(NOTE(CODE_RUN_FAILED, "side", side_name(trial, side), when, value),
                                note_copy(cause)));
}

bool trial_accept(struct trial *trial, struct reply *reply, const char *when, const char *value)
{
    for (size_t side = 0; side < reply->count && trial_is_live(trial); side++)
        fail_run(trial, side, reply->outcomes[side].failure, when, value);
    for (size_t side = 0; side < reply->count && trial_is_live(trial); side++)
        fail_run(trial, side, trial_review_crashes(trial, reply, side), when, value);
    for (size_t side = 1; side < reply->count && trial_is_live(trial); side++)
        if (!text_equal(reply->outcomes[side].output_sha256, reply->outcomes[0].output_sha256))
            note_other_output(trial, side, when, value);
    const struct self_report *report = &trial->workload->report;
    struct error why;
    for (size_t side = 0; report->name && side < reply->count && trial_is_live(trial); side++)
        if (!reported_collect(&reply->outcomes[side], trial->record, report,
                              trial->launches[side].dir, &why))
            trial_fail(trial, NOTE(CODE_RESULT_UNREADABLE, "side", side_name(trial, side),
                                   "message", why.text, when, value));
    return trial_is_live(trial);
}

bool trial_measure(struct trial *trial, size_t number, uint32_t layout, struct error *err)
{
    struct workload_record *record = trial->record;
    struct round_spec spec = {.mode = record->schedule == SCHEDULE_LOCKSTEP ? JOB_LOCKSTEP
                                                                            : JOB_SEQUENTIAL,
                              .turn_us = record->turn_us,
                              .stream = SAMPLES_STREAM,
                              .number = number};
    struct round round = {.layout = layout};
    AUTO(reply) reply = {0};
    double start = session_now(trial->session);
    if (!enter(trial, err))
        return false;
    inputs_compare(&trial->inputs, &record->warnings);
    inputs_deal(&trial->inputs, draws_seed(trial->session->study.plan.seed, trial->label, "inputs"),
                spec.number, &record->warnings);
    if (!trial_run(trial, &spec, &reply, round.order, err))
        return false;
    AUTO_FREE char *name = xasprintf("%zu", number);
    if (!trial_accept(trial, &reply, "round", name))
        return true;
    trial->round_s = session_now(trial->session) - start;
    record->series.spent_s += trial->round_s;
    round.spent_s = record->series.spent_s;
    bool was_lost = number < record->series.count;
    if (was_lost)
        record->series.rounds[number] = round;
    else
        series_add_round(&record->series, &round);
    for (size_t side = 0; side < reply.count; side++)
        for (size_t i = 0; i < reply.outcomes[side].reading_count; i++) {
            const struct reading *reading = &reply.outcomes[side].readings[i];
            if (!reading->reason)
                series_set(&record->series, number, reading->metric, side, reading->value);
            else if (trial_is_live(trial))
                note_absence(trial, reading->metric, reading->reason);
        }
    const struct store *store = &trial->session->store;
    return was_lost ? store_series(store, trial->target, err)
                    : store_round(store, trial->target->name, record, err);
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
    footprint_release(&trial->outside);
}
