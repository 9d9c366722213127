#include "analysis/stopping/stopping_rule.h"

#include <math.h>
#include <sys/param.h>

#include "analysis/check/gate.h"
#include "analysis/proof/proof.h"
#include "analysis/stats/sequential.h"
#include "analysis/stats/totals.h"
#include "analysis/study/pairing.h"

enum { MAX_PAIRS_PER_LAYOUT = 16, MIN_LAYOUTS = 10 };

/* Enough for a cost in one run of twenty to stand out from the machine's spikes. */
enum { UNITS_FOR_TOTALS = 160 };

bool stopping_rule_total_differs(const struct plan *plan, const struct workload_record *workload,
                                 size_t side)
{
    AUTO(pairing)
    pairing = pairing_of(workload, workload->primary, (struct quotient){.side = side},
                         !workload->single_layout);
    AUTO(estimate) typical = estimate_pairs(pairing.pairs, pairing.count);
    return plan->minds_totals && typical.units < UNITS_FOR_TOTALS &&
           fabs(totals_of(pairing.pairs, pairing.count, typical.value).gap) >
               plan->margin_pct / 100;
}

/* @pairs is the fixed count, or 0. */
static void look(struct stopping_rule *rule, const struct plan *plan,
                 const struct workload_record *workload, uint64_t pairs)
{
    rule->half_width_pct = 0;
    rule->pairs_needed = (double)pairs;
    for (size_t side = 1; side < workload->series.sides; side++) {
        bool has_zeros;
        AUTO(estimate)
        estimate = method_of(plan)->estimate(plan, workload, workload->primary,
                                             (struct quotient){.side = side}, &has_zeros);
        if (!pairs) {
            double needed =
                has_zeros ? INFINITY : sequential_pairs_needed(&estimate, plan->precision_pct);
            if (stopping_rule_total_differs(plan, workload, side))
                needed = fmax(needed, (double)(estimate.pairs + 1));
            rule->pairs_needed = fmax(rule->pairs_needed, needed);
        }
        rule->half_width_pct = fmax(rule->half_width_pct, estimate_half_width(&estimate));
    }
}

/* Under `fpab check`, the limit takes the place of a precision. */
static void look_at_change(struct stopping_rule *rule, const struct plan *plan,
                           const struct workload_record *workload, uint64_t pairs, bool due)
{
    struct gate gate = gate_of(plan, workload);
    const struct interval *time = &gate.intervals[GATE_TIME];
    rule->half_width_pct = isnan(time->low_pct) ? INFINITY : (time->high_pct - time->low_pct) / 2;
    rule->pairs_needed =
        pairs ? (double)pairs : gate_pairs_needed(&gate, plan->change->max_slowdown_pct);
    if (due && !pairs && gate_stop(&gate))
        rule->stop = gate_stop(&gate);
}

size_t stopping_rule_pairs_owed(const struct plan *plan, const struct workload_record *workload)
{
    size_t least = plan->least_units * workload->pairs_per_layout,
           done = series_count(&workload->series, !workload->single_layout);
    return least - MIN(least, done);
}

void stopping_rule_update(struct stopping_rule *rule, const struct plan *plan,
                          const struct workload_record *workload, double pair_s)
{
    rule->pairs = series_count(&workload->series, !workload->single_layout);
    /* What has stopped once, and is extended or has lost pairs, has a fixed size. */
    uint64_t fixed =
        workload->first_pairs ? workload->first_pairs << workload->doublings : plan->pairs;
    double time_left = workload->first_pairs ? NAN : plan->time_limit_s - workload->series.spent_s;
    /* A default limit leaves the time for the pairs that a useful interval needs. */
    size_t owed = workload->first_pairs ? 0 : stopping_rule_pairs_owed(plan, workload);
    if (owed)
        time_left = fmax(time_left, (double)owed * pair_s);
    if (fixed && rule->pairs >= fixed)
        rule->stop = STOP_PAIRS;
    else if (rule->pairs && time_left < pair_s / 2)
        rule->stop = STOP_TIME;
    bool due = sequential_is_due(rule->pairs, workload->pairs_per_layout);
    bool looks = due || rule->stop || !(rule->pairs_needed > 0);
    if (looks && plan->change)
        look_at_change(rule, plan, workload, fixed, due);
    else if (looks)
        look(rule, plan, workload, fixed);
    double pairs_left = rule->pairs_needed - (double)rule->pairs;
    if (due && !fixed && !plan->change && pairs_left <= 0)
        rule->stop = STOP_PRECISION;
    rule->most_pairs = fixed;
    rule->seconds_left = fmax(0, fmin(time_left, pairs_left * pair_s));
}

uint64_t stopping_rule_pairs_per_layout(const struct plan *plan, double relink_s, double pair_s)
{
    if (relink_s < 0.5)
        return 1;
    /* This gives the narrowest interval for the time, if layouts have twice the variance of runs.
     * An even number balances the order within a layout. */
    double best = sqrt(relink_s / pair_s / 2);
    double count = fmin(2 * floor(best / 2), MAX_PAIRS_PER_LAYOUT);
    if (plan->pairs)
        count = fmin(count, floor((double)plan->pairs / MIN_LAYOUTS));
    /* Reuse that leaves too few layouts in the time allowed would widen the interval. */
    if (plan->time_limit_s > 0)
        count = fmin(count, floor((plan->time_limit_s / MIN_LAYOUTS - relink_s) / pair_s));
    return (uint64_t)fmax(count, 1);
}

uint32_t stopping_rule_next_layout(const struct workload_record *workload)
{
    const struct series *series = &workload->series;
    uint32_t last = series->count ? series->pairs[series->count - 1].layout : DEFAULT_LAYOUT;
    return last + (series_count(series, true) % workload->pairs_per_layout == 0);
}
