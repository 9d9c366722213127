#include "harness/measure/profiler.h"

#include <math.h>

#include "analysis/base/file.h"
#include "analysis/base/rng.h"
#include "analysis/proof/proof.h"
#include "analysis/study/codes.h"
#include "analysis/study/series.h"
#include "analysis/wording/worded_json.h"
#include "harness/exec/events.h"
#include "harness/host/cpus.h"
#include "harness/measure/stages.h"
#include "harness/profile/callgrind.h"
#include "harness/profile/profile_builder.h"
#include "harness/session/preflight.h"

/* Prime, so that it keeps step neither with turns nor with the kernel's tick. */
enum { COST_FREQUENCY = 9973, MIN_PAIRS = 4, VALGRIND_SLOWDOWN = 200 };

/* One workload while it is being profiled. */
struct profiling {
    const struct profiler *profiler;
    struct stages stages;
    struct profile_builder builder;
    cpu_set_t cpus;
    uint64_t runs;
    struct job_sampler job;
    struct side_counter counters[MAX_SIDES];
};

static void profiling_release(struct profiling *profiling)
{
    stages_release(&profiling->stages);
    profile_builder_release(&profiling->builder);
}

/* Gives a sink to each side in the mask @sampled. */
static void start_counting(struct profiling *profiling, unsigned sampled,
                           struct sampling_cost *cost, size_t pair)
{
    struct job_sampler *job = &profiling->job;
    for (size_t side = 0; side < profiling->stages.trial.side_count; side++) {
        struct side_counter *counter = &profiling->counters[side];
        job->sinks[side] = NULL;
        *counter = (struct side_counter){0};
        if (!(sampled >> side & 1))
            continue;
        *counter = (struct side_counter){&profiling->builder, side, pair, .cost = cost};
        job->sinks[side] = side_counter_start(counter, &job->sampling,
                                              &profiling->stages.setup.launches[side].view);
    }
}

/* Returns whether the pair has run, as @ok says, and has been sampled. */
static bool finish_counting(struct profiling *profiling, bool ok, struct error *err)
{
    const struct job_sampler *job = &profiling->job;
    for (size_t side = 0; side < profiling->stages.trial.side_count; side++)
        side_counter_finish(&profiling->counters[side]);
    return ok && (!job->refused ||
                  note_fail(err, NOTE(CODE_SAMPLING_FAILED, "message", job->why_refused.text)));
}

/* Runs all sides on the workload's own schedule, and samples those in the mask @sampled. */
static bool run_sampled(struct profiling *profiling, struct pair_run *run, unsigned sampled,
                        struct sampling_cost *cost, size_t pair, struct error *err)
{
    struct stages *stages = &profiling->stages;
    const struct workload_record *record = stages->trial.record;
    bool takes_turns = record->schedule == SCHEDULE_LOCKSTEP && !profiling->job.one_at_a_time;
    start_counting(profiling, sampled, cost, pair);
    run->spec = (struct pair_spec){.mode = takes_turns ? JOB_LOCKSTEP : JOB_SEQUENTIAL,
                                   .turn_us = record->turn_us,
                                   .stream = "profile",
                                   .number = profiling->runs++,
                                   .stage = "profile",
                                   .sampler = &profiling->job};
    bool ok = pair_runner_run(&stages->runner, run, 1, err) && judge_pair(&stages->judge, run, err);
    return finish_counting(profiling, ok, err);
}

static struct sampling stack_sampling(const struct profiler *profiler, size_t size,
                                      const cpu_set_t *cpus)
{
    struct sampling sampling =
        unwinders_sampling(profiler->frequency, (uint32_t)profiler->stack_sizes.items[size]);
    sampling.cpus = *cpus;
    return sampling;
}

/* The even sides are sampled beside unsampled odd ones, and then the other way round. The
 * difference between the two runs' ratios is free of the variants and of the machine's speed. */
static bool price_method(struct profiling *profiling, struct sampling_cost *cost, size_t pair,
                         struct error *err)
{
    size_t sides = profiling->stages.trial.side_count, of_parity[2] = {(sides + 1) / 2, sides / 2};
    double slowdown = 0;
    for (unsigned parity = 0; parity < 2; parity++) {
        AUTO(pair_run) run = {0};
        if (!run_sampled(profiling, &run, 0x55U << parity, cost, pair, err))
            return false;
        for (size_t side = 0; side < sides; side++)
            slowdown += (side % 2 == parity ? 0.5 : -0.5) *
                        log(outcome_value(&run.reply.outcomes[side], METRIC_WALL_TIME)) /
                        (double)of_parity[side % 2];
    }
    numbers_add(&cost->slowdowns, slowdown);
    return true;
}

static bool stack_pair(struct profiling *profiling, size_t pair, struct error *err)
{
    struct profile *profile = &profiling->builder.profile;
    for (size_t i = 0; i < profile->cost_count; i++) {
        profiling->job.sampling = stack_sampling(profiling->profiler, i, &profiling->cpus);
        if (!sampling_plan(&profiling->job.sampling, (profile->side_count + 1) / 2, err) ||
            !price_method(profiling, &profile->costs[i], pair, err))
            return false;
    }
    profile->frequency = profiling->job.sampling.frequency;
    return true;
}

static bool cost_pair(struct profiling *profiling, size_t pair, struct error *err)
{
    struct profile *profile = &profiling->builder.profile;
    profiling->job.sampling =
        (struct sampling){.cpus = profiling->cpus, .by_cycles = true, .frequency = COST_FREQUENCY};
    AUTO(pair_run) run = {0};
    if (!sampling_plan(&profiling->job.sampling, profile->side_count, err) ||
        !run_sampled(profiling, &run, ~0U, NULL, pair, err))
        return false;
    for (size_t side = 0; side < run.reply.count; side++) {
        (void)numbers_slot(&profile->sides[side].samples, pair);
        profile->sides[side].cpu_s += run.reply.outcomes[side].life_cpu_s;
        profile->sides[side].kernel_s += run.reply.outcomes[side].kernel_s;
    }
    return true;
}

/* A brief profile's first pair is the trace that prepares the workload, so a long command runs only
 * once on each side. A server would serve at another pace there. */
static bool brief_pair(struct profiling *profiling, size_t pair, struct error *err)
{
    struct sampling_cost *cost = profiling->builder.profile.costs;
    struct stages *stages = &profiling->stages;
    AUTO(pair_run) run = {0};
    if (pair || stages->trial.workload->server)
        return run_sampled(profiling, &run, ~0U, cost, pair, err);
    start_counting(profiling, ~0U, cost, pair);
    return finish_counting(profiling, probe_trace_again(&stages->probes, &profiling->job, err),
                           err);
}

/* Repeats @one_pair on fresh layouts, for that @share of the time. */
static bool repeat(struct profiling *profiling, const char *what, double share,
                   bool (*one_pair)(struct profiling *, size_t, struct error *), struct error *err)
{
    const struct profiler *profiler = profiling->profiler;
    struct trial *trial = &profiling->stages.trial;
    double end = session_now(trial->session) + share * profiler->time_limit_s;
    size_t least = profiler->pairs ? profiler->pairs : profiler->brief ? 1 : MIN_PAIRS;
    for (size_t pair = 0; pair < least || (!profiler->pairs && session_now(trial->session) < end);
         pair++) {
        observer_status(trial->session->observer, "%s: sampling %s, round %zu", trial->label, what,
                        pair + 1);
        uint64_t seed = rng_derive(draws_seed(trial->session->study.plan.seed, trial->label, what),
                                   "layout", pair);
        if ((!trial->record->single_layout &&
             !trial->sides->origin->layouts->draw(trial->sides, &seed, 1, &profiling->cpus, err)) ||
            !one_pair(profiling, pair, err))
            return false;
    }
    return true;
}

static char *output_folder(const struct trial *trial, size_t side)
{
    return path_join(trial->sides->origin->files.scratch(trial->sides, side), "fpab-counts");
}

/* Runs each side once under Valgrind. If that cannot be done, the profile says why. */
static bool run_valgrind(struct profile_builder *builder, struct stages *stages, struct error *err)
{
    const struct trial *trial = &stages->trial;
    struct note **uncounted = &builder->profile.uncounted;
    AUTO_FREE char *valgrind =
        view_find_program(&stages->setup.launches[0].view, NULL, NULL, "valgrind");
    if (!valgrind) {
        *uncounted = NOTE(CODE_VALGRIND_MISSING);
        return true;
    }
    struct launch wrapped[MAX_SIDES] = {0};
    AUTO(pair_run)
    run = {.spec = {.stream = "counts",
                    .launches = wrapped,
                    .timeout_s = trial->workload->timeout_s * VALGRIND_SLOWDOWN}};
    bool ok = true;
    for (size_t side = 0; ok && side < trial->side_count; side++) {
        AUTO_FREE char *folder = output_folder(trial, side);
        ok = callgrind_wrap(&wrapped[side], &stages->setup.launches[side], valgrind, folder, err);
    }
    ok = ok && pair_runner_run(&stages->runner, &run, 1, err);
    for (size_t side = 0; ok && side < trial->side_count; side++)
        if (run.reply.outcomes[side].failure)
            note_replace(uncounted, note_because(NOTE(CODE_VALGRIND_FAILED),
                                                 note_copy(run.reply.outcomes[side].failure)));
    session_redact_note(trial->session, *uncounted);
    for (size_t side = 0; side < trial->side_count; side++) {
        AUTO_FREE char *folder = output_folder(trial, side);
        ok = ok &&
             (*uncounted ||
              callgrind_collect(builder, side, &stages->setup.launches[side].view, folder, err));
        launch_release(&wrapped[side]);
    }
    return ok;
}

static bool count_instructions(struct profiling *profiling, struct error *err)
{
    enum counting counting = profiling->profiler->counting;
    struct profile *profile = &profiling->builder.profile;
    profile->event = xstrdup(sampling_event(&profiling->job.sampling));
    if (counting == COUNTING_OFF ||
        (counting == COUNTING_AUTO && profiling->job.sampling.by_cycles)) {
        profile->uncounted = NOTE(CODE_COUNTS_NOT_ASKED_FOR);
        return true;
    }
    observer_status(profiling->stages.trial.session->observer, "%s: counting instructions",
                    profiling->stages.trial.label);
    /* A drawn layout has symbols, even where the package ships stripped. */
    return run_valgrind(&profiling->builder, &profiling->stages, err);
}

static bool profile_briefly(struct profiling *profiling, struct error *err)
{
    struct probes *probes = &profiling->stages.probes;
    struct job_sampler *job = &profiling->job;
    job->sampling = stack_sampling(profiling->profiler, 0, &profiling->cpus);
    job->one_at_a_time = true;
    if (!sampling_plan(&job->sampling, 1, err))
        return false;
    profiling->builder.profile.frequency = job->sampling.frequency;
    return (probes->trial->workload->server ? probe_trace(probes, err)
                                            : probe_layouts(probes, err)) &&
           repeat(profiling, "stacks", 1, brief_pair, err);
}

static bool profile_fully(struct profiling *profiling, struct error *err)
{
    double for_stacks = profiling->profiler->few_stacks ? 0 : 0.5;
    return probe_trace(&profiling->stages.probes, err) &&
           repeat(profiling, "stacks", for_stacks, stack_pair, err) &&
           repeat(profiling, "functions", 1 - for_stacks, cost_pair, err);
}

static bool profile_workload(struct profiling *profiling, const cpu_set_t *claimed,
                             struct error *err)
{
    const struct profiler *profiler = profiling->profiler;
    struct trial *trial = &profiling->stages.trial;
    struct profile *profile = &profiling->builder.profile;
    while (profile->side_count < trial->side_count)
        (void)ARRAY_PUSH(profile->sides, profile->side_count);
    for (size_t i = 0; i < profiler->stack_sizes.count; i++)
        ARRAY_PUSH(profile->costs, profile->cost_count)->stack_bytes =
            (uint64_t)profiler->stack_sizes.items[i];
    /* As when resuming, the trace then checks that the same code runs. */
    trial->record->state = WORKLOAD_MEASURING;
    const struct layout_ops *layouts = trial->sides->origin->layouts;
    if ((layouts && !layouts->restore(trial->sides, err)) ||
        !setup_prepare(&profiling->stages.setup, claimed, err))
        return false;
    cpus_parse(&profiling->cpus, trial->record->cpus);
    profile->brief = profiler->brief;
    if (!(profiler->brief ? profile_briefly : profile_fully)(profiling, err) ||
        !count_instructions(profiling, err))
        return false;
    profile_builder_finish(&profiling->builder);
    observer_note(trial->session->observer, "%s: profiled", trial->label);
    AUTO_JSON json *stored = profile_worded_json(profile);
    return store_profile(profiler->store, trial->target->name, trial->record->name, stored, err);
}

static bool wants(const struct profiler *profiler, const struct target_record *target,
                  const struct workload_record *workload)
{
    return workload->series.count && workload->state != WORKLOAD_FAILED &&
           !proof_is_invalid(&profiler->session->study.plan, target, workload) &&
           (profiler->again || !workload->profile ||
            (workload->profile->brief && !profiler->brief)) &&
           study_selects(profiler->only, target->name, workload->name);
}

static bool is_due(void *context, const struct target_record *target)
{
    for (size_t i = 0; i < target->workload_count; i++)
        if (wants(context, target, &target->workloads[i]))
            return true;
    return false;
}

static char *name_file(const void *trial, size_t side, const char *path, bool *rebuilt)
{
    return trial_name_file(trial, side, path, rebuilt);
}

static bool profile_target(void *context, struct target_record *record, struct sides *sides,
                           struct error *err)
{
    struct profiler *profiler = context;
    struct session *session = profiler->session;
    AUTO(claim) claim = {0};
    if (!preflight_claim(session, &claim, sides->target, 1, err))
        return false;
    for (size_t i = 0; i < record->workload_count; i++) {
        if (!wants(profiler, record, &record->workloads[i]))
            continue;
        AUTO(profiling)
        profiling = {.profiler = profiler,

                     .builder = {.name_file = name_file, .context = &profiling.stages.trial}};
        stages_init(&profiling.stages, session, record, sides, i);
        if (profile_workload(&profiling, &claim.cpus, err))
            continue;
        if (!trial_catch(&profiling.stages.trial, err))
            return false;
        profiler->failed = true;
    }
    return true;
}

struct target_step profiler_step(struct profiler *profiler)
{
    return (struct target_step){is_due, profile_target, profiler};
}

bool profiler_check(const struct profiler *profiler, struct error *err)
{
    const struct plan *plan = &profiler->session->study.plan;
    cpu_set_t cpus = cpus_candidates(plan->cpus);
    cpus = cpus_take(&cpus, 1);
    struct sampling largest = stack_sampling(profiler, profiler->stack_sizes.count - 1, &cpus);
    return sampling_plan(&largest, (plan->variants.count + 1) / 2, err);
}
