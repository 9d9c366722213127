#include "harness/measure/profiler.h"

#include <math.h>

#include "analysis/base/rng.h"
#include "analysis/proof/origin.h"
#include "analysis/report/records.h"
#include "analysis/study/codes.h"
#include "analysis/study/draws.h"
#include "harness/exec/events.h"
#include "harness/host/cpus.h"
#include "harness/measure/instructions.h"
#include "harness/profile/watch.h"
#include "harness/session/preflight.h"

/* Prime, so that it keeps step neither with turns nor with the kernel's tick. */
enum { COST_FREQUENCY = 9973, MIN_PAIRS = 4 };

/* One way of sampling, as this machine allows it. */
struct method {
    struct sampling sampling;
    size_t ring_bytes;
};

struct profiling {
    const struct profiler *profiler;
    struct trial trial;

    struct profile_builder builder;
    cpu_set_t cpus;
    uint64_t runs;
    /* Of the run under way: */
    struct method method;
    struct watch watches[MAX_SIDES]; /* without a builder, that side is not sampled */
    uint8_t order[MAX_SIDES];
    bool unsampled;
    struct error why_unsampled;
};

static void profiling_release(struct profiling *profiling)
{
    trial_release(&profiling->trial);
    profile_builder_release(&profiling->builder);
}

static void attach(void *context, size_t launch, pid_t pid)
{
    struct profiling *profiling = context;
    struct watch *watch = &profiling->watches[profiling->order[launch]];
    if (watch->builder &&
        !sampler_open(&watch->sampler, &profiling->method.sampling, profiling->method.ring_bytes,
                      pid, &profiling->cpus, &profiling->why_unsampled)) {
        sampler_release(&watch->sampler);
        profiling->unsampled = true;
    }
}

static void poll_rings(void *context, int socket)
{
    struct profiling *profiling = context;
    const struct sampler *samplers[MAX_SIDES];
    for (size_t side = 0; side < profiling->trial.side_count; side++)
        samplers[side] = &profiling->watches[side].sampler;
    samplers_wait(samplers, profiling->trial.side_count, socket);

    for (size_t side = 0; side < profiling->trial.side_count; side++)
        watch_drain(&profiling->watches[side]);
}

/* Runs all sides on the workload's own schedule, and samples those in the mask @sampled. */
static bool run_sampled(struct profiling *profiling, struct reply *reply, unsigned sampled,
                        struct sampling_cost *cost, size_t pair, struct error *err)
{
    struct trial *trial = &profiling->trial;
    const struct profile *profile = &profiling->builder.profile;
    bool judges = cost == &profile->costs[profile->cost_count - 1];
    for (size_t side = 0; side < trial->side_count; side++)
        profiling->watches[side] =
            (struct watch){.builder = sampled >> side & 1 ? &profiling->builder : NULL,
                           .spaces.view = &trial->launches[side].view,
                           .spaces.heap_bytes = judges ? profiling->watches[side].heap_bytes : NULL,
                           .index = side,
                           .pair = pair,
                           .cost = cost,
                           .judges = judges};
    struct job_hooks hooks = {attach, poll_rings, profiling};
    struct pair_spec spec = {.mode = trial->record->schedule == SCHEDULE_LOCKSTEP ? JOB_LOCKSTEP
                                                                                  : JOB_SEQUENTIAL,
                             .turn_us = trial->record->turn_us,
                             .stream = "profile",
                             .number = profiling->runs++,
                             .hooks = &hooks};
    bool ok = trial_run(trial, &spec, reply, profiling->order, err);
    for (size_t side = 0; side < trial->side_count; side++)
        watch_finish(&profiling->watches[side]);
    if (ok && trial_accept(trial, reply, "stage", "profile") && profiling->unsampled)
        trial_fail(trial, NOTE(CODE_SAMPLING_FAILED, "message", profiling->why_unsampled.text));
    return ok;
}

static bool plan_method(struct method *method, const cpu_set_t *cpus, size_t copies,
                        struct error *err)
{
    return sampler_plan_stacks(&method->sampling, &method->ring_bytes, cpus, copies, err);
}

static struct method stack_method(const struct profiler *profiler, size_t size)
{
    return (struct method){.sampling = unwinders_ask(profiler->frequency,
                                                     (uint32_t)profiler->stack_sizes.items[size])};
}

/* The even sides are sampled beside unsampled odd ones, and then the other way pair. The
 * difference between the two runs' ratios is free of the variants and of the machine's speed. */
static bool price_method(struct profiling *profiling, struct sampling_cost *cost, size_t pair,
                         struct error *err)
{
    size_t sides = profiling->trial.side_count, of_parity[2] = {(sides + 1) / 2, sides / 2};
    double slowdown = 0;
    for (unsigned parity = 0; parity < 2; parity++) {
        AUTO(reply) reply = {0};
        if (!run_sampled(profiling, &reply, 0x55U << parity, cost, pair, err))
            return false;
        if (!trial_is_live(&profiling->trial))
            return true;
        for (size_t side = 0; side < sides; side++)
            slowdown += (side % 2 == parity ? 0.5 : -0.5) *
                        log(outcome_value(&reply.outcomes[side], METRIC_WALL_TIME)) /
                        (double)of_parity[side % 2];
    }
    numbers_add(&cost->slowdowns, slowdown);
    return true;
}

static bool stack_pair(struct profiling *profiling, size_t pair, struct error *err)
{
    struct profile *profile = &profiling->builder.profile;
    for (size_t i = 0; i < profile->cost_count && trial_is_live(&profiling->trial); i++) {
        profiling->method = stack_method(profiling->profiler, i);
        if (!plan_method(&profiling->method, &profiling->cpus, (profile->side_count + 1) / 2,
                         err) ||
            !price_method(profiling, &profile->costs[i], pair, err))
            return false;
    }
    profile->frequency = profiling->method.sampling.frequency;
    return true;
}

static bool cost_pair(struct profiling *profiling, size_t pair, struct error *err)
{
    struct profile *profile = &profiling->builder.profile;
    profiling->method = (struct method){.sampling.frequency = COST_FREQUENCY};
    AUTO(reply) reply = {0};
    if (!plan_method(&profiling->method, &profiling->cpus, profile->side_count, err) ||
        !run_sampled(profiling, &reply, ~0U, NULL, pair, err))
        return false;
    for (size_t side = 0; side < reply.count; side++) {
        (void)numbers_slot(&profile->sides[side].samples, pair);
        profile->sides[side].cpu_s += reply.outcomes[side].life_cpu_s;
        profile->sides[side].kernel_s += reply.outcomes[side].kernel_s;
    }
    return true;
}

/* Repeats @one_pair on fresh layouts, for that @share of the time. */
static bool repeat(struct profiling *profiling, const char *what, double share,
                   bool (*one_pair)(struct profiling *, size_t, struct error *), struct error *err)
{
    const struct profiler *profiler = profiling->profiler;
    struct trial *trial = &profiling->trial;
    double end = session_now(trial->session) + share * profiler->time_limit_s;
    for (size_t pair = 0; trial_is_live(trial) &&
                          (profiler->pairs ? pair < profiler->pairs
                                           : pair < MIN_PAIRS || session_now(trial->session) < end);
         pair++) {
        observer_status(trial->session->observer, "%s: sampling %s, round %zu", trial->label, what,
                        pair + 1);
        uint64_t seed = rng_derive(draws_seed(trial->session->study.plan.seed, trial->label, what),
                                   "layout", pair);
        AUTO_NOTE struct note *failure = NULL;
        if (!trial->record->single_layout &&
            !trial->sides->origin->draw_layouts(trial->sides, &seed, 1, &profiling->cpus, &failure,
                                                err))
            return false;
        if (failure)
            trial_fail(trial, note_copy(failure));
        else if (!one_pair(profiling, pair, err))
            return false;
    }
    return true;
}

static bool count_instructions(struct profiling *profiling, struct error *err)
{
    enum counting counting = profiling->profiler->counting;
    struct profile *profile = &profiling->builder.profile;
    profile->event = xstrdup(sampling_event(&profiling->method.sampling));
    if (counting == COUNTING_OFF ||
        (counting == COUNTING_AUTO && profiling->method.sampling.by_cycles)) {
        profile->uncounted = NOTE(CODE_COUNTS_NOT_ASKED_FOR);
        return true;
    }
    observer_status(profiling->trial.session->observer, "%s: counting instructions",
                    profiling->trial.label);
    /* A drawn layout has symbols, even where the package ships stripped. */
    return instructions_count(&profiling->builder, &profiling->trial, err);
}

static bool profile_workload(struct profiling *profiling, const cpu_set_t *claimed,
                             struct error *err)
{
    const struct profiler *profiler = profiling->profiler;
    struct trial *trial = &profiling->trial;
    struct profile *profile = &profiling->builder.profile;
    while (profile->side_count < trial->side_count)
        (void)ARRAY_PUSH(profile->sides, profile->side_count);
    for (size_t i = 0; i < profiler->stack_sizes.count; i++)
        ARRAY_PUSH(profile->costs, profile->cost_count)->stack_bytes =
            (uint64_t)profiler->stack_sizes.items[i];
    /* As when resuming, the trace then checks that the same code runs. */
    trial->record->state = WORKLOAD_MEASURING;
    if (!trial->sides->origin->restore_layout(trial->sides, err) ||
        !trial_prepare(trial, claimed, err) || (trial_is_live(trial) && !trial_trace(trial, err)))
        return false;
    cpus_parse(&profiling->cpus, trial->cpus);
    double for_stacks = profiler->few_stacks ? 0 : 0.5;
    if (!repeat(profiling, "stacks", for_stacks, stack_pair, err) ||
        !repeat(profiling, "functions", 1 - for_stacks, cost_pair, err) ||
        (trial_is_live(trial) && !count_instructions(profiling, err)))
        return false;
    if (!trial_is_live(trial))
        return true;
    profile_builder_finish(&profiling->builder);
    observer_note(trial->session->observer, "%s: profiled", trial->label);
    AUTO_JSON json *stored = records_profile(profile);
    return store_profile(profiler->store, trial->target->name, trial->record->name, stored, err);
}

static bool wants(const struct profiler *profiler, const struct target_record *target,
                  const struct workload_record *workload)
{
    return workload->series.count && workload->state != WORKLOAD_FAILED &&
           !proof_is_invalid(&profiler->session->study.plan, target, workload) &&
           (profiler->again || !workload->profile) &&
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
                     .trial = trial_for(session, record, sides, i),
                     .builder = {.name_file = name_file, .context = &profiling.trial}};
        if (!profile_workload(&profiling, &claim.cpus, err))
            return false;
        profiler->failed |= !trial_is_live(&profiling.trial);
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
    struct method largest = stack_method(profiler, profiler->stack_sizes.count - 1);
    return plan_method(&largest, &cpus, (plan->variants.count + 1) / 2, err);
}
