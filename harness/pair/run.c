#include "harness/pair/run.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/rng.h"
#include "analysis/stopping/stopping_rule.h"
#include "analysis/study/codes.h"
#include "analysis/study/series.h"
#include "harness/exec/events.h"
#include "harness/session/preflight.h"
#include "harness/workspace/inputs.h"

/* A process that outlives the first may sleep for the first grace before it goes to work. Once a
 * trace has shown that what stays behind is idle, runs need not wait long to see that again. */
static const double first_grace_s = 0.25, short_grace_s = 0.02;
/* A server that listens before it has loaded its data gets this long to become idle. */
static const double first_settle_s = 5;
static const double min_unwaited_share = 0.005;
/* A smaller share dilutes a cost by less than processors differ. */
static const double min_start_up_share = 0.15;
/* About what one stop for an emulated view adds to a run's CPU time, and when the sum matters. */
static const double stop_s = 10e-6, min_stopped_share = 0.15, min_stopped_s = 0.001;
static const double min_contended_share = 0.15, min_contended_s = 0.05;

struct pair_runner pair_runner_for(struct setup *setup)
{
    return (struct pair_runner){setup, .use = {.count = 1, .most = 1},
                                .grace_s = setup->trial->workload->server ? 0 : first_grace_s,
                                .settle_s = first_settle_s};
}

struct pair_run pair_run_sample(uint64_t turn_us, size_t number)
{
    return (struct pair_run){.spec = {.mode = turn_us ? JOB_LOCKSTEP : JOB_SEQUENTIAL,
                                      .turn_us = turn_us,
                                      .stream = SAMPLES_STREAM,
                                      .number = number,
                                      .is_sample = true}};
}

struct pair_run pair_run_next(const struct workload_record *record, uint64_t turn_us, size_t ahead,
                              uint32_t least_layout)
{
    struct pair_run run = pair_run_sample(turn_us, record->series.count + ahead);
    size_t each = record->pairs_per_layout, begun = series_count(&record->series, true) % each;
    if (!record->single_layout)
        run.pair.layout = MAX(stopping_rule_next_layout(record), least_layout) +
                          (uint32_t)((begun + ahead) / each);
    return run;
}

/* Records in which quarter of a cache line each hot function starts. */
static void find_offsets(const struct trial *trial, struct pair_run *run, size_t draw)
{
    struct pair *pair = &run->pair;
    for (size_t side = 0; pair->layout != DEFAULT_LAYOUT && side < trial->side_count; side++) {
        const struct side_record *own = &trial->record->sides[side];
        for (size_t i = 0; i < own->hot_count && i < MAX_HOT_FUNCTIONS; i++) {
            uint64_t address;
            pair->has_offsets = trial->sides->origin->layouts->locate(trial->sides, side, draw,
                                                                      &own->hot[i], &address);
            if (!pair->has_offsets)
                return;
            pair->offsets[side] |= (uint32_t)(address / 16 % 4) << 2 * i;
        }
    }
}

/* Where a file lies in memory must not favour one side in every sample. So equal copies change
 * sides, and the files that cannot do that are read into other memory. */
static void move_files(struct pair_runner *runner, const struct pair_run *run, size_t lane)
{
    const struct trial *trial = runner->setup->trial;
    uint64_t seed = draws_seed(trial->session->study.plan.seed, trial->label, "inputs");
    inputs_compare(&runner->inputs);
    inputs_shuffle(&runner->inputs, run->folders, seed, run->spec.number);
    AUTO(strlist) paths = inputs_that_stay(&runner->inputs, run->folders);
    if (!lane)
        strlist_extend(&paths, &runner->unshared_files);
    const char *fixed = pages_move(&paths, rng_derive(seed, "pages", run->spec.number));
    if (!fixed || notes_find(&trial->record->warnings, CODE_MEMORY_FIXED))
        return;
    bool own = false;
    AUTO_FREE char *name = NULL;
    for (size_t side = 0; side < trial->side_count && !own; side++)
        string_replace(&name, trial_name_file(trial, side, fixed, &own));
    trial_warn(trial, NOTE(CODE_MEMORY_FIXED, "path", name));
}

/* A server's client and its check are the same for every side: the baseline's, or the system's. */
static bool set_helper(struct launch *launch, const struct setup *setup, size_t endpoint,
                       const char *command, struct error *err)
{
    if (!setup_launch(setup, launch, 0, endpoint, command, err))
        return false;
    if (setup->trial->workload->installed_client) {
        strlist_release(&launch->view.layers);
        launch_set_command(launch, command);
    }
    return true;
}

/* Servers that run at the same time have an endpoint each, and the setup has seen the first. */
static bool add_launch(struct job *job, struct setup *setup, const struct pair_run *run,
                       size_t lane, size_t place, struct error *err)
{
    const struct workload *workload = setup->trial->workload;
    size_t side = run->pair.order[place],
           endpoint = lane * setup->trial->side_count + (job->mode == JOB_LOCKSTEP ? place : 0);
    struct launch *launch = ARRAY_PUSH(job->launches, job->count);
    launch_copy(launch, &(run->spec.launches ? run->spec.launches : setup->launches)[side]);
    if (!workload->server)
        return true;
    if (endpoint) {
        launch_release(launch);
        if (!endpoints_reserve(&setup->endpoints, endpoint + 1, err) ||
            !setup_launch(setup, launch, side, endpoint, workload_command(workload, side), err))
            return false;
        launch->input = xstrdup(setup->launches[side].input);
        strlist_extend(&launch->view.copied, &setup->launches[side].view.copied);
        launch->view.is_direct = setup->launches[side].view.is_direct;
        strlist_extend(&launch->written, &setup->launches[side].written);
    }
    struct launch *client = ARRAY_PUSH(job->clients, job->client_count);
    client->input = xstrdup(setup->launches[0].input);
    client->status = workload->status;
    return set_helper(client, setup, endpoint, workload->run, err) &&
           (!workload->ready || set_helper(ARRAY_PUSH(job->checks, job->check_count), setup,
                                           endpoint, workload->ready, err));
}

static bool make_job(struct job *job, struct pair_runner *runner, struct pair_run *run, size_t lane,
                     struct error *err)
{
    struct setup *setup = runner->setup;
    const struct trial *trial = setup->trial;
    const struct pair_spec *spec = &run->spec;
    size_t draw = runner->layouts ? run->pair.layout - runner->layouts->batch.first : 0;
    if (!trial_enter(trial, lane, draw, err))
        return false;
    run->folders = lanes_folders(runner->lanes, lane);
    if (spec->is_sample) {
        move_files(runner, run, lane);
        find_offsets(trial, run, draw);
    }
    uint64_t seed = draws_seed(trial->session->study.plan.seed, trial->label, spec->stream);
    struct rng rng = {rng_derive(seed, "round", spec->number)};
    draws_order(run->pair.order, trial->side_count, seed, spec->number);
    *job = (struct job){
        .mode = spec->mode,
        .cpus = xstrdup(setup->lane_cpus[lane].own),
        .timeout_s = spec->timeout_s > 0 ? spec->timeout_s : trial->workload->timeout_s,
        .turn_us = spec->turn_us,
        .pause_us = spec->pause_us,
        .watched = runner->forks || spec->watched,
        .kills = runner->kills,
        .fast_cpu_clock = spec->fast_cpu_clock,
        .first_only = spec->first_only,
        .grace_s = runner->grace_s,
        .settle_s = runner->settle_s,
        .compares = setup->compares,
        .keep_output = trial->workload->report.name && !trial->workload->report.file,
        .client_cpus = xstrdup(setup->lane_cpus[lane].client),
        .own_address = trial->workload->server && !endpoint_is_named(trial->workload->server),
        /* Nothing periodic on the machine can then fall on one side again and again. */
        .first_turn_us = 1 + rng_below(&rng, spec->turn_us + 1)};
    if (!spec->sampler)
        strlist_extend(&job->events, &setup->passes.sets[spec->number / 2 % setup->passes.count]);
    for (size_t place = 0; place < trial->side_count; place++)
        if (!add_launch(job, setup, run, lane, place, err))
            return false;
    lanes_adapt_job(runner->lanes, lane, job);
    return true;
}

/* Learns from the processes that a run made or left behind. */
static void note_processes(struct pair_runner *runner, const struct outcome *outcome, bool traced)
{
    struct workload_record *record = runner->setup->trial->record;
    runner->forks |= outcome->forked;
    runner->has_threads |= outcome->threaded;
    if (outcome->left_idle)
        notes_add(&record->warnings, NOTE(CODE_LEFT_IDLE));
    if (outcome->left_idle && traced)
        runner->grace_s = fmin(runner->grace_s, short_grace_s);
    if (outcome->left_busy) {
        note_replace(&record->undercounted, NOTE(CODE_LEFT_BUSY));
        runner->grace_s = 0;
    }
    /* A traced start-up can take far longer than a plain one. */
    if (outcome->never_idle && !traced && runner->settle_s > 0) {
        note_replace(&record->undercounted, NOTE(CODE_NEVER_IDLE));
        runner->settle_s = 0;
    }
    if (outcome->forked && outcome->ptrace_refused)
        notes_add(&record->warnings, NOTE(CODE_CRASHES_UNSEEN));
    if (outcome->forked && outcome->ptrace_refused && !outcome->cpu_time_checked &&
        !record->undercounted)
        record->undercounted = NOTE(CODE_CHILDREN_UNCOUNTED);
    if (outcome->unwaited_s > min_unwaited_share * outcome->life_cpu_s + 2e-4)
        notes_add(&record->warnings, NOTE(CODE_UNWAITED_CHILDREN));
}

/* A server's first plain run tells how much its figure leaves out. */
static void note_start_up(struct workload_record *record, const struct outcome *outcome)
{
    if (!(outcome->served_to_s > 0) || record->serving_only || record->series.count)
        return;
    record->serving_only = true;
    double share = 1 - outcome_value(outcome, METRIC_CPU_TIME) * 1e-9 / outcome->life_cpu_s;
    if (share > min_start_up_share)
        notes_add(&record->warnings,
                  note_with(NOTE(CODE_START_UP_LEFT_OUT), "share_pct", "%.0f", 100 * share));
}

static void note_stops(struct workload_record *record, const struct outcome *outcome)
{
    double stops = (double)outcome->emulation_stops;
    if (stops * stop_s > fmax(min_stopped_s, min_stopped_share * outcome->life_cpu_s) &&
        !notes_find(&record->warnings, CODE_OFTEN_STOPPED))
        notes_add(&record->warnings, note_with(NOTE(CODE_OFTEN_STOPPED), "stops", "%.0f", stops));
}

static void learn_from(struct pair_runner *runner, const struct pair_run *run)
{
    const struct trial *trial = runner->setup->trial;
    struct cpu_load *load = &runner->load;
    /* While a side is traced or sampled, it is we who share its CPU. */
    bool plain =
        (run->spec.mode == JOB_SEQUENTIAL || run->spec.mode == JOB_LOCKSTEP) && !run->spec.sampler;
    for (size_t side = 0; side < run->reply.count; side++) {
        const struct outcome *outcome = &run->reply.outcomes[side];
        note_processes(runner, outcome, run->spec.mode == JOB_TRACE);
        if (plain && outcome->reading_count) {
            double cpu_s = outcome_value(outcome, METRIC_CPU_TIME) * 1e-9;
            note_start_up(trial->record, outcome);
            note_stops(trial->record, outcome);
            load->busy_s += outcome->life_cpu_s;
            load->contended_s += outcome->contended_s;
            runner->use.contended_s += outcome->contended_s;
            load->most_cpu_s[side] = fmax(load->most_cpu_s[side], cpu_s);
            load->worst_delay = fmax(load->worst_delay, outcome->delayed_s / outcome->life_cpu_s);
        }
    }
    /* Automatic lanes make room for other processes, so they need no warning. */
    if (trial->session->study.plan.auto_lanes && runner->use.count > 1)
        load->busy_s = load->contended_s = 0;
    /* Throttling delays a run as a neighbour would. */
    if (load->contended_s > fmax(min_contended_s, min_contended_share * load->busy_s) &&
        preflight_lanes_in_quota(trial->session, trial->workload) >= 1)
        trial_warn(trial, NOTE(CODE_CPU_SHARED, "cpus", runner->setup->lane_cpus[run->lane].own));
}

static struct runner *runner_of(const struct pair_runner *runner, size_t lane)
{
    return lane ? &runner->lanes->runners[lane] : &runner->setup->trial->session->platform->runner;
}

/* Workspaces keep workloads apart, but not what they read and write elsewhere. */
static bool blame_others(const struct trial *trial, const char *changed, struct error *err)
{
    note_replace(
        &trial->record->mismatch,
        session_redact_note(trial->session, NOTE(CODE_OUTSIDE_FILE_CHANGED, "path", changed)));
    return trial_check_proof(trial, err);
}

bool pair_runner_start(struct pair_runner *runner, struct pair_run *run, size_t lane,
                       struct error *err)
{
    const struct trial *trial = runner->setup->trial;
    run->lane = lane;
    run->start_s = session_now(trial->session);
    const char *changed = runner->running_count ? NULL : file_states_first_change(&runner->outside);
    AUTO(job) job = {0};
    if ((changed && !blame_others(trial, changed, err)) || !make_job(&job, runner, run, lane, err))
        return false;
    struct job_sampler *sampler = run->spec.sampler;
    if (sampler)
        memcpy(sampler->order, run->pair.order, sizeof(sampler->order));
    run->hooks = sampler ? job_sampler_start(sampler) : NULL;
    struct runner *own = runner_of(runner, lane);
    if (!own->ops->send(own, &job, run->hooks, err))
        return false;
    *ARRAY_PUSH(runner->running, runner->running_count) = run;
    return true;
}

bool pair_runner_await(const struct pair_runner *runner, struct pair_run **run, struct error *err)
{
    AUTO_FREE struct runner **busy = xcalloc(runner->running_count, sizeof(struct runner *));
    for (size_t i = 0; i < runner->running_count; i++)
        busy[i] = runner_of(runner, runner->running[i]->lane);
    size_t first;
    if (!busy[0]->ops->await_any(busy, runner->running_count, &first, err))
        return false;
    *run = runner->running[first];
    return true;
}

static bool receive(struct pair_runner *runner, struct pair_run *run, struct error *err)
{
    size_t kept = 0;
    for (size_t i = 0; i < runner->running_count; i++)
        if (runner->running[i] != run)
            runner->running[kept++] = runner->running[i];
    runner->running_count = kept;
    struct runner *own = runner_of(runner, run->lane);
    bool ok = own->ops->receive(own, run->hooks, &run->reply, err);
    if (run->spec.sampler)
        job_sampler_finish(run->spec.sampler);
    return ok;
}

bool pair_runner_finish(struct pair_runner *runner, struct pair_run *run, struct error *err)
{
    const struct trial *trial = runner->setup->trial;
    if (!receive(runner, run, err))
        return false;
    const char *changed = file_states_first_change(&runner->outside);
    /* A workload that changes such files itself has been kept to one lane. */
    if (changed && trial->record->lanes > 1 && !blame_others(trial, changed, err))
        return false;
    if (changed)
        string_replace(&runner->changed_outside, session_redact(trial->session, changed));
    if (changed && !runner->running_count)
        file_states_renew(&runner->outside);
    struct outcome by_side[MAX_SIDES];
    for (size_t i = 0; i < trial->side_count; i++)
        by_side[run->pair.order[i]] = run->reply.outcomes[i];
    memcpy(run->reply.outcomes, by_side, trial->side_count * sizeof(*by_side));
    learn_from(runner, run);
    return true;
}

void pair_runner_stop(struct pair_runner *runner)
{
    for (size_t i = 0; runner->may_abandon && i < runner->running_count; i++) {
        struct runner *own = runner_of(runner, runner->running[i]->lane);
        if (!runner->running[i]->hooks)
            own->ops->abandon(own);
    }
    struct error unseen;
    while (runner->running_count)
        receive(runner, runner->running[0], &unseen);
}

bool pair_runner_run(struct pair_runner *runner, struct pair_run *runs, size_t count,
                     struct error *err)
{
    const struct session *session = runner->setup->trial->session;
    struct layout_batch batch = {runs->pair.layout,
                                 1 + runs[count - 1].pair.layout - runs->pair.layout};
    bool ok = !runner->layouts || drawn_layouts_provide(runner->layouts, batch, err);
    double start = session_now(session);
    for (size_t lane = 0; ok && lane < count; lane++)
        ok = pair_runner_start(runner, &runs[lane], lane, err);
    for (size_t lane = 0; ok && lane < count; lane++)
        ok = pair_runner_finish(runner, &runs[lane], err);
    pair_runner_stop(runner);
    for (size_t lane = 0; lane < count; lane++)
        runs[lane].seconds = (session_now(session) - start) / (double)count;
    if (runs->spec.is_sample)
        runner->pair_s = runs->seconds;
    return ok;
}

void pair_runner_release(struct pair_runner *runner)
{
    inputs_release(&runner->inputs);
    strlist_release(&runner->unshared_files);
    file_states_release(&runner->outside);
    free(runner->changed_outside);
    free(runner->running);
}

void pair_run_release(struct pair_run *run)
{
    reply_release(&run->reply);
}
