/* Runs a trial's pairs, and judges whether they went well. */
#include <stdlib.h>
#include <string.h>

#include "analysis/base/rng.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "analysis/study/draws.h"
#include "harness/exec/reported.h"
#include "harness/pair/trial.h"
#include "harness/sandbox/mounts.h"

struct jobs {
    struct job *items;
    size_t count;
};

static void jobs_release(struct jobs *jobs)
{
    for (size_t i = 0; i < jobs->count; i++)
        job_release(&jobs->items[i]);
    free(jobs->items);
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

static void renew_outside(struct trial *trial)
{
    const char *path = footprint_change(&trial->outside);
    if (!path)
        return;
    string_replace(&trial->changed_outside, session_redact(trial->session, path));
    footprint_renew(&trial->outside);
}

/* Servers that run at the same time have an endpoint each, and the set-up has seen the first. The
 * client and the check are the baseline's for every side. */
static bool add_launch(struct job *job, struct trial *trial, const struct trial_pair *pair,
                       size_t place, struct error *err)
{
    const struct workload *workload = trial->workload;
    size_t side = pair->pair.order[place],
           endpoint = pair->lane * trial->side_count + (job->mode == JOB_LOCKSTEP ? place : 0);
    struct launch *launch = ARRAY_PUSH(job->launches, job->count);
    launch_copy(launch, &(pair->spec.launches ? pair->spec.launches : trial->launches)[side]);
    if (!workload->server) {
        launch->known_output = xstrdup(trial->work.first_output[side]);
        return true;
    }
    if (endpoint) {
        launch_release(launch);
        if (!endpoints_reserve(&trial->endpoints, endpoint + 1, err) ||
            !trial_launch(launch, trial, side, endpoint, workload_command(workload, side), err))
            return false;
        launch->input = xstrdup(trial->launches[side].input);
        strlist_extend(&launch->view.copied, &trial->launches[side].view.copied);
        strlist_extend(&launch->written, &trial->launches[side].written);
    }
    struct launch *client = ARRAY_PUSH(job->clients, job->client_count);
    client->input = xstrdup(trial->launches[0].input);
    client->status = workload->status;
    return trial_launch(client, trial, 0, endpoint, workload->run, err) &&
           (!workload->ready || trial_launch(ARRAY_PUSH(job->checks, job->check_count), trial, 0,
                                             endpoint, workload->ready, err));
}

static bool make_job(struct job *job, struct trial *trial, struct trial_pair *pair,
                     struct error *err)
{
    const struct pair_spec *spec = &pair->spec;
    uint64_t seed = draws_seed(trial->session->study.plan.seed, trial->label, spec->stream);
    struct rng rng = {rng_derive(seed, "round", spec->number)};
    draws_order(pair->pair.order, trial->side_count, seed, spec->number);
    *job = (struct job){
        .mode = spec->mode,
        .cpus = xstrdup(trial->lane_cpus[pair->lane].own),
        .timeout_s = spec->timeout_s > 0 ? spec->timeout_s : trial->workload->timeout_s,
        .turn_us = spec->turn_us,
        .pause_us = spec->pause_us,
        .watched = trial->forks || spec->watched,
        .kills = trial->traced.kills,
        .hurried = spec->hurried,
        .grace_s = trial->grace_s,
        .settle_s = trial->settle_s,
        .compares = trial_compares(trial),
        .keep_output = trial->workload->report.name && !trial->workload->report.file,
        .client_cpus = xstrdup(trial->lane_cpus[pair->lane].client),
        /* Nothing periodic on the machine can then fall on one side again and again. */
        .first_turn_us = 1 + rng_below(&rng, spec->turn_us + 1)};
    if (!spec->hooks)
        strlist_extend(&job->events, &trial->passes.sets[spec->number / 2 % trial->passes.count]);
    if (!trial_enter(trial, (struct seat){pair->lane, spec->draw}, err))
        return false;
    for (size_t place = 0; place < trial->side_count; place++)
        if (!add_launch(job, trial, pair, place, err))
            return false;
    return true;
}

bool trial_run_lanes(struct trial *trial, struct trial_pair *pairs, size_t count, struct error *err)
{
    check_outside(trial);
    struct runner *first = &trial->session->platform->runner;
    AUTO(jobs) jobs = {xcalloc(count, sizeof(*jobs.items)), count};
    AUTO_FREE struct assignment *assignments = xcalloc(count, sizeof(*assignments));
    for (size_t lane = 0; lane < count; lane++) {
        pairs[lane].lane = lane;
        assignments[lane] = (struct assignment){lane ? &trial->lanes->runners[lane] : first,
                                                &jobs.items[lane], &pairs[lane].reply};
        if (!make_job(&jobs.items[lane], trial, &pairs[lane], err))
            return false;
    }
    if (!first->ops->run(assignments, count, pairs->spec.hooks, err))
        return false;
    renew_outside(trial);
    for (struct trial_pair *pair = pairs; pair < pairs + count; pair++) {
        struct outcome by_side[MAX_SIDES];
        for (size_t i = 0; i < trial->side_count; i++)
            by_side[pair->pair.order[i]] = pair->reply.outcomes[i];
        memcpy(pair->reply.outcomes, by_side, trial->side_count * sizeof(*by_side));
        trial_note_oddities(trial, &pair->spec, &pair->reply);
    }
    return true;
}

bool trial_run(struct trial *trial, const struct pair_spec *spec, struct reply *reply,
               uint8_t *order, struct error *err)
{
    /* Hooks read the order while the pair runs. */
    draws_order(order, trial->side_count,
                draws_seed(trial->session->study.plan.seed, trial->label, spec->stream),
                spec->number);
    struct trial_pair pair = {.spec = *spec};
    bool ok = trial_run_lanes(trial, &pair, 1, err);
    *reply = pair.reply;
    return ok;
}

static void fail_run(struct trial *trial, size_t side, const struct note *cause, const char *when,
                     const char *value)
{
    if (cause)
        trial_fail(trial, note_because(NOTE(CODE_RUN_FAILED, "side", trial_side_name(trial, side),
                                            when, value),
                                       note_copy(cause)));
}

bool trial_read_report(struct trial *trial, struct trial_pair *pair, size_t side, struct error *err)
{
    if (!trial->workload->report.name)
        return true;
    AUTO_FREE char *dir =
        mounts_real_path(lanes_folders(trial->lanes, pair->lane), trial->launches[side].dir);
    return reported_collect(&pair->reply.outcomes[side], trial->record, &trial->workload->report,
                            dir, err);
}

bool trial_accept_pair(struct trial *trial, struct trial_pair *pair, const char *when,
                       const char *value)
{
    const struct reply *reply = &pair->reply;
    for (size_t side = 0; side < reply->count && trial_is_live(trial); side++)
        fail_run(trial, side, reply->outcomes[side].failure, when, value);
    for (size_t side = 0; side < reply->count && trial_is_live(trial); side++)
        fail_run(trial, side, trial_review_crashes(trial, reply, side), when, value);
    if (trial_is_live(trial))
        trial_compare_work(trial, reply, when, value);
    struct error why;
    for (size_t side = 0; side < reply->count && trial_is_live(trial); side++)
        if (!trial_read_report(trial, pair, side, &why))
            trial_fail(trial, NOTE(CODE_RESULT_UNREADABLE, "side", trial_side_name(trial, side),
                                   "message", why.text, when, value));
    return trial_is_live(trial);
}

bool trial_accept(struct trial *trial, struct reply *reply, const char *when, const char *value)
{
    return trial_accept_pair(trial, &(struct trial_pair){.reply = *reply}, when, value);
}
