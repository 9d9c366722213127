#include "analysis/check/gate.h"

#include <math.h>

#include "analysis/stats/numeric.h"
#include "analysis/stats/sequential.h"
#include "analysis/study/method.h"

/* The 5% chance of an error is split between all the looks that may end measuring, and one last
 * look once something else has ended it. */
static const double any_time_alpha = 0.04, last_look_alpha = 0.01;

static const struct quotient quotients[GATE_TESTS] = {
    [GATE_TIME] = {HEAD_FP, BASE_FP, HEAD_OMIT, .averages = true},
    [GATE_OVERHEAD] = {HEAD_FP, HEAD_OMIT, .less = BASE_FP}};

/* The luck of a single layout is drawn once, so looking again costs it nothing. */
static struct interval interval_of(const struct estimate *estimate, enum stop_reason stop,
                                   double workloads)
{
    bool is_last = stop != STOP_NONE && stop != STOP_WITHIN && stop != STOP_OVER;
    double now = is_last ? last_look_alpha / workloads
                         : sequential_any_time_alpha(any_time_alpha / workloads, estimate->units),
           reach = isnan(estimate->error) ? NAN : estimate->error * numeric_t(estimate->df, now);
    return interval_around(estimate->value,
                           estimate_reach(estimate, reach, any_time_alpha / workloads));
}

static enum standing standing_of(struct interval interval, double limit_pct)
{
    if (isnan(interval.low_pct))
        return STANDING_UNKNOWN;
    if (interval.high_pct <= limit_pct)
        return STANDING_WITHIN;
    if (interval.low_pct > limit_pct)
        return STANDING_OVER;
    return interval.change_pct > limit_pct && interval.low_pct > 0 ? STANDING_LIKELY_OVER
                                                                   : STANDING_OPEN;
}

struct gate gate_of(const struct plan *plan, const struct workload_record *workload)
{
    const char *metric = workload->primary ? workload->primary : "";
    double luck = fmax(method_systematic_sd(plan, workload, metric, HEAD_OMIT),
                       method_systematic_sd(plan, workload, metric, HEAD_FP));
    struct gate gate = {.stuck = true};
    for (enum gate_test test = 0; test < GATE_TESTS; test++) {
        bool has_zeros;
        AUTO(estimate)
        estimate = method_of(plan)->estimate(plan, workload, metric, quotients[test], &has_zeros);
        /* A difference of two ratios has the luck of both. */
        estimate.systematic_sd = luck * (test == GATE_OVERHEAD ? M_SQRT2 : 1);
        gate.intervals[test] =
            interval_of(&estimate, workload->stopped_by, (double)plan->change->workloads);
        gate.standings[test] = standing_of(gate.intervals[test], plan->change->max_slowdown_pct);
        gate.worst = gate.standings[test] > gate.worst ? gate.standings[test] : gate.worst;
        gate.stuck &= 4 * estimate.error < estimate.systematic_sd;
        gate.pairs = estimate.pairs;
        gate.units = estimate.units;
    }
    return gate;
}

enum stop_reason gate_stop(const struct gate *gate)
{
    return gate->units < MIN_UNITS_TO_STOP  ? STOP_NONE
           : gate->worst == STANDING_OVER   ? STOP_OVER
           : gate->worst == STANDING_WITHIN ? STOP_WITHIN
           : gate->stuck                    ? STOP_PRECISION
                                            : STOP_NONE;
}

/* One test that is over the limit is enough to fail, and passing takes both. */
double gate_pairs_needed(const struct gate *gate, double limit_pct)
{
    double to_pass = 0, to_fail = INFINITY;
    for (enum gate_test test = 0; test < GATE_TESTS; test++) {
        const struct interval *own = &gate->intervals[test];
        double factor = pow((own->high_pct - own->low_pct) / 2 / (own->change_pct - limit_pct), 2);
        if (isnan(factor))
            return INFINITY;
        to_pass = fmax(to_pass, factor);
        to_fail = own->change_pct > limit_pct ? fmin(to_fail, factor) : to_fail;
    }
    return (double)gate->pairs *
           fmax(fmin(to_pass, to_fail), MIN_UNITS_TO_STOP / (double)gate->units);
}
