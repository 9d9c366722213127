/* Finds out whether a workload works for a fixed time, which no flag can change. It tampers with
 * the workload's clocks, and sees whether it then does less: it pauses it for two thirds of a run,
 * and makes its CPU clock run four times as fast if it reads that. */
#include <math.h>

#include "analysis/study/codes.h"
#include "harness/exec/events.h"
#include "harness/probe/probe.h"

enum { CONFIRMATIONS = 3, MIN_CLOCK_READS = 2, TURN_US = 1000 };

/* A shorter run is mostly its start, and so has too little time in rebuilt code for a verdict. */
static const double min_cpu_s = 0.003;
/* Work that is all by the clock shrinks to a third or less. */
static const double suspect_share = 0.8, max_share = 0.7;
/* How much longer than its CPU time a run takes on a shared CPU. */
static const double shared_delay = 1.25, max_delay = 8;

/* The CPU time of a whole run. Tracing adds to it, and sampling hardly does. On a shared CPU, any
 * one run may have had less. */
static double known_cpu_s(const struct probes *probes, size_t side)
{
    const struct time_split *split = &probes->trial->record->sides[side].time;
    return fmax(probes->runner->load.most_cpu_s[side],
                split->frequency ? split->cpu_s : probes->traced.cpu_s[side]);
}

/* Runs only the side that would go first, and gives its CPU time, or NaN if it failed. */
static bool run_for_cpu(struct probes *probes, const struct pair_spec *spec, double *cpu_s,
                        size_t *side, struct error *err)
{
    AUTO(pair_run) run = {.spec = *spec};
    run.spec.first_only = true;
    if (!pair_runner_run(probes->runner, &run, 1, err))
        return false;
    *side = run.pair.order[0];
    *cpu_s = outcome_value(&run.reply.outcomes[*side], METRIC_CPU_TIME) * 1e-9;
    return true;
}

/* The machine's speed jumps, so every @tampered run must be well below every @honest one. Both
 * specs have one order, and so run the same side. */
static bool compare(struct probes *probes, const struct pair_spec *tampered,
                    const struct pair_spec *honest, const char *code, struct error *err)
{
    double most_s, least_s = INFINITY;
    size_t side;
    if (!run_for_cpu(probes, tampered, &most_s, &side, err))
        return false;
    if (!(most_s < suspect_share * (honest->mode == JOB_TRACE ? probes->traced.cpu_s[side]
                                                              : known_cpu_s(probes, side))))
        return true;
    for (int i = 0; i < CONFIRMATIONS; i++) {
        double honest_s, tampered_s = most_s;
        if (!run_for_cpu(probes, honest, &honest_s, &side, err) ||
            (i && !run_for_cpu(probes, tampered, &tampered_s, &side, err)))
            return false;
        least_s = fmin(least_s, honest_s);
        most_s = fmax(most_s, tampered_s);
        if (isnan(honest_s + tampered_s) || most_s >= max_share * least_s)
            return true;
    }
    probes->trial->record->clock =
        note_with(NOTE(code), "less_pct", "%.0f", 100 * (1 - most_s / least_s));
    return true;
}

/* A periodic timer is the last thing that a program hears now and then, but not every time. */
static bool check_timer(struct probes *probes, const struct pair_spec *traced, struct error *err)
{
    bool always = probes->traced.ended_by_timer;
    for (int i = 0; always && i < CONFIRMATIONS; i++) {
        AUTO(pair_run) run = {.spec = *traced};
        if (!pair_runner_run(probes->runner, &run, 1, err))
            return false;
        for (size_t side = 0; side < run.reply.count; side++)
            always &= run.reply.outcomes[side].ended_by_timer;
    }
    if (always)
        probes->trial->record->clock = NOTE(CODE_ENDS_BY_TIMER);
    return true;
}

/* In lockstep, half of the wall clock's time passes while a side is stopped. */
static bool pilot_has_shown(const struct workload_record *record)
{
    return probe_chose_turns(record) || note_is(record->schedule_reason, CODE_EVICTS_CACHE);
}

static double delay_so_far(const struct probes *probes)
{
    return fmin(1 + probes->runner->load.worst_delay, max_delay);
}

/* Pauses take nothing from a run that had to leave the CPU to others for as long. Only plain runs
 * show how long that is. One such run spoils a comparison, so it is the worst that counts, and a
 * worse one meanwhile calls for longer pauses. */
static bool check_wall_clock(struct probes *probes, struct error *err)
{
    const struct pair_spec alone = {.stream = "clock"};
    double cpu_s;
    size_t side;
    if (!(probes->runner->load.busy_s > 0) && !run_for_cpu(probes, &alone, &cpu_s, &side, err))
        return false;
    double allowed = pilot_has_shown(probes->trial->record) ? 1 : 0;
    while (!probes->trial->record->clock && delay_so_far(probes) > shared_delay * allowed) {
        allowed = delay_so_far(probes);
        const struct pair_spec paused = {
            JOB_PAUSED, TURN_US, (uint64_t)((3 * allowed - 1) * TURN_US), .stream = "clock"};
        if (!compare(probes, &paused, &alone, CODE_FOLLOWS_WALL_CLOCK, err))
            return false;
    }
    return true;
}

bool probe_clock(struct probes *probes, struct error *err)
{
    struct workload_record *record = probes->trial->record;
    if (!(known_cpu_s(probes, 0) >= min_cpu_s))
        return true;
    const struct pair_spec traced = {JOB_TRACE, .stream = "clock"},
                           fast_cpu_clock = {JOB_TRACE, .stream = "clock", .fast_cpu_clock = true};
    if (!check_timer(probes, &traced, err) ||
        (!record->clock && probes->traced.clock_reads >= MIN_CLOCK_READS &&
         !compare(probes, &fast_cpu_clock, &traced, CODE_FOLLOWS_CPU_CLOCK, err)) ||
        (!record->clock && !check_wall_clock(probes, err)))
        return false;
    return trial_check_proof(probes->trial, err);
}
