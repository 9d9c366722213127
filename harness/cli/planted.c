#include "harness/cli/planted.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/base/text.h"
#include "analysis/study/pairing.h"
#include "analysis/wording/sentences.h"
#include "harness/cli/ready_commands.h"
#include "harness/exec/events.h"
#include "harness/exec/spin.h"
#include "harness/process/process.h"

static const double planted_pct[PLANTED_EFFECTS] = {0, 0.5, 1, 2};
static const double wanted_run_s = 0.03, trial_steps = 3e6;

struct bench {
    struct plan plan;
    struct platform *platform;
    struct observer observer;
    char *program;
    struct estimate *estimates[PLANTED_EFFECTS];
    size_t count[PLANTED_EFFECTS];
};

static void bench_release(struct bench *bench)
{
    plan_release(&bench->plan);
    free(bench->program);
    for (size_t i = 0; i < PLANTED_EFFECTS; i++)
        free(bench->estimates[i]);
}

/* The result of one small study. */
struct result {
    struct estimate estimate;
    double cpu_s[2];
    enum schedule schedule;
};

static bool study(struct bench *bench, struct result *result, double steps_a, double steps_b,
                  struct error *err)
{
    /* Equal lengths, so that both get the same stack. */
    AUTO_FREE char *a = xasprintf("%s " SPIN_COMMAND " %012.0f", bench->program, steps_a);
    AUTO_FREE char *b = xasprintf("%s " SPIN_COMMAND " %012.0f", bench->program, steps_b);
    AUTO(plan) plan = {0};
    record_copy(&plan_type, &plan, &bench->plan);
    bench->plan.seed++;
    AUTO(session) session = session_for(bench->platform, &bench->observer);
    struct ready_commands ready = {.commands = {a, b}, .timeout_s = DEFAULT_TIMEOUT_S};
    if (!ready_commands_compare(&session, &plan, &ready, NULL, err))
        return false;
    const struct workload_record *workload = &session.study.targets[0].workloads[0];
    AUTO_FREE char *failure = sentence_of(workload->failure);
    if (failure)
        return error_set(err, "the built-in workload failed: %s", failure);
    AUTO(pairing)
    pairing = pairing_of(workload, workload->primary, (struct quotient){.side = 1}, false);
    result->estimate = estimate_pairs(pairing.pairs, pairing.count);
    estimate_release(&result->estimate);
    for (size_t side = 0; side < 2; side++)
        result->cpu_s[side] =
            pairing_median(&workload->series, METRIC_CPU_TIME, side, false) * 1e-9;
    result->schedule = workload->schedule;
    return true;
}

/* Finds how many steps make a run, and how many steps starting the program is worth: an effect
 * must be a share of the whole run. Then lets the pilot choose the schedule, once. */
static bool size_up(struct bench *bench, struct calibration_run *run, double *steps,
                    double *startup_steps, struct error *err)
{
    struct result sizing, piloted;
    enum schedule asked = bench->plan.schedule;
    bench->plan.schedule = SCHEDULE_SEQUENTIAL;
    if (!study(bench, &sizing, 0, trial_steps, err))
        return false;
    double step_s = fmax(sizing.cpu_s[1] - sizing.cpu_s[0], 1e-3) / trial_steps;
    *steps = wanted_run_s / step_s;
    *startup_steps = sizing.cpu_s[0] / step_s;
    bench->plan.schedule = asked;
    if (!study(bench, &piloted, *steps, *steps, err))
        return false;
    run->schedule = bench->plan.schedule = piloted.schedule;
    run->run_s = piloted.cpu_s[0];
    return true;
}

/* Of all that the small studies say, only a wait for a CPU is worth passing on. */
static void pass_on_waits(void *context, const char *text)
{
    observer_wait(context, "%s", text);
}

bool calibrate(struct calibration_run *run, const struct plan *plan, uint64_t repeats,
               double seconds, struct platform *platform, const struct observer *observer,
               struct error *err)
{
    AUTO_FREE char *self = process_own_program();
    if (!self)
        return error_errno(err, "cannot find fpab's own program");
    AUTO(bench)
    bench = {.platform = platform,
             .program = text_shell_word(self),
             .observer = {.wait = pass_on_waits, .context = (void *)observer}};
    record_copy(&plan_type, &bench.plan, plan);
    double begun = platform->host->now_s(), steps, startup_steps;
    if (!size_up(&bench, run, &steps, &startup_steps, err))
        return false;
    double start = platform->host->now_s(), left_s = INFINITY;
    uint64_t done = 0;
    while (repeats ? done < repeats : done < 2 || left_s > 0) {
        for (size_t i = 0; i < PLANTED_EFFECTS; i++) {
            struct result result;
            if (!study(&bench, &result, steps,
                       steps + planted_pct[i] / 100 * (steps + startup_steps), err))
                return false;
            *ARRAY_PUSH(bench.estimates[i], bench.count[i]) = result.estimate;
        }
        double now = platform->host->now_s(), each_s = (now - start) / (double)++done;
        left_s = repeats ? each_s * (double)(repeats - done) : seconds - (now - begun) - each_s / 2;
        observer_status(observer, "calibrating: %zu studies; about %.0f s left",
                        bench.count[0] * PLANTED_EFFECTS, fmax(left_s, 0));
    }
    run->pairs = plan->pairs;
    run->pair_s =
        (platform->host->now_s() - start) / (double)(done * PLANTED_EFFECTS * plan->pairs);
    for (size_t i = 0; i < PLANTED_EFFECTS; i++)
        run->effects[i] = calibration_of(bench.estimates[i], bench.count[i], planted_pct[i]);
    return true;
}
