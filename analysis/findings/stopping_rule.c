#include "analysis/findings/stopping_rule.h"

#include <math.h>

#include "analysis/stats/stopping.h"
#include "analysis/stats/totals.h"
#include "analysis/study/pairing.h"

enum { DEFAULT_LINK_PAIRS = 8, MAX_PAIRS_PER_LAYOUT = 16, MIN_LAYOUTS = 10 };

/* Enough for a cost in one run of twenty to stand out from the machine's spikes. */
enum { UNITS_FOR_TOTALS = 160 };

static void look(struct stopping_rule *rule, const struct plan *plan,
                 const struct workload_record *workload, size_t others)
{
    rule->half_width_pct = 0;
    rule->pairs_needed = (double)plan->pairs;
    for (size_t side = 1; side < workload->series.sides; side++) {
        AUTO(pairing)
        pairing = pairing_of(workload, workload->primary, (struct quotient){.side = side},
                             !workload->single_layout);
        AUTO(estimate) estimate = estimate_pairs(pairing.pairs, pairing.count);
        estimate.others = others;
        if (!plan->pairs) {
            stopping_compensate(&estimate);
            double needed = pairing.has_zeros
                                ? INFINITY
                                : stopping_pairs_needed(&estimate, plan->precision_pct);
            if (plan->minds_totals && estimate.units < UNITS_FOR_TOTALS &&
                fabs(totals_of(pairing.pairs, pairing.count, estimate.value).gap) >
                    plan->margin_pct / 100)
                needed = fmax(needed, (double)(pairing.count + 1));
            rule->pairs_needed = fmax(rule->pairs_needed, needed);
        }
        rule->half_width_pct = fmax(rule->half_width_pct, estimate_half_width(&estimate));
    }
}

void stopping_rule_update(struct stopping_rule *rule, const struct plan *plan,
                          const struct workload_record *workload, double round_s)
{
    rule->pairs = series_count(&workload->series, !workload->single_layout);
    size_t others = plan_comparisons(plan) - 1;
    /* What has stopped once, and is extended or has lost pairs, has a fixed size. */
    struct plan extension = {.pairs = workload->first_pairs << workload->doublings,
                             .time_limit_s = NAN};
    if (workload->first_pairs)
        plan = &extension;
    double time_left = plan->time_limit_s - workload->series.spent_s;
    if (plan->pairs && rule->pairs >= plan->pairs)
        rule->stop = STOP_PAIRS;
    else if (rule->pairs && time_left < round_s / 2)
        rule->stop = STOP_TIME;
    bool due = stopping_is_due(rule->pairs, workload->pairs_per_layout);
    if (due || rule->stop || !(rule->pairs_needed > 0))
        look(rule, plan, workload, others);
    double pairs_left = rule->pairs_needed - (double)rule->pairs;
    if (due && !plan->pairs && pairs_left <= 0)
        rule->stop = STOP_PRECISION;
    rule->seconds_left = fmax(0, fmin(time_left, pairs_left * round_s));
}

bool stopping_rule_wants_default_link(const struct plan *plan, const struct series *series)
{
    size_t done = series_count(series, false);
    if (done != series->count)
        return false;
    /* An even number, so that the drawn layouts start on a whole balanced block. */
    if (done % 2 || !done)
        return true;
    return done < DEFAULT_LINK_PAIRS && (!plan->pairs || done < plan->pairs) &&
           !(series->spent_s > plan->time_limit_s / 4);
}

uint64_t stopping_rule_pairs_per_layout(const struct plan *plan, double relink_s, double round_s)
{
    /* A fresh layout always tells more than a repeat, so one is reused only to keep slow
     * relinks under half of the time. */
    if (relink_s < 0.5 || relink_s <= round_s)
        return 1;
    double count = fmin(2 * ceil(relink_s / round_s / 2), MAX_PAIRS_PER_LAYOUT);
    if (plan->pairs)
        count = fmin(count, floor((double)plan->pairs / MIN_LAYOUTS));
    /* Reuse that leaves too few layouts in the time allowed would widen the interval. */
    if (plan->time_limit_s > 0)
        count = fmin(count, floor((plan->time_limit_s / MIN_LAYOUTS - relink_s) / round_s));
    return (uint64_t)fmax(count, 1);
}

uint32_t stopping_rule_next_layout(const struct workload_record *workload)
{
    return (uint32_t)(series_count(&workload->series, true) / workload->pairs_per_layout + 1);
}
