#include "analysis/policy/budget.h"

#include <math.h>

#include "analysis/policy/design.h"
#include "analysis/stats/stopping.h"
#include "analysis/study/pairing.h"

enum { DEFAULT_LINK_PAIRS = 8, MAX_PAIRS_PER_LAYOUT = 16, MIN_LAYOUTS = 10 };

static void look(struct budget *budget, const struct plan *plan,
                 const struct workload_record *workload, size_t others)
{
    budget->half_width_pct = 0;
    budget->pairs_needed = (double)plan->pairs;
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
            budget->pairs_needed = fmax(budget->pairs_needed, needed);
        }
        budget->half_width_pct = fmax(budget->half_width_pct, estimate_half_width(&estimate));
    }
}

void budget_update(struct budget *budget, const struct plan *plan,
                   const struct workload_record *workload, double round_s)
{
    budget->pairs = series_count(&workload->series, !workload->single_layout);
    size_t others = design_comparisons(plan) - 1;
    /* An extension has a fixed size, whatever the plan says. */
    struct plan extension = {.pairs = workload->first_pairs << workload->doublings,
                             .time_limit_s = NAN};
    if (workload->doublings)
        plan = &extension;
    double time_left = plan->time_limit_s - workload->series.spent_s;
    if (plan->pairs && budget->pairs >= plan->pairs)
        budget->stop = STOP_PAIRS;
    else if (budget->pairs && time_left < round_s / 2)
        budget->stop = STOP_TIME;
    bool due = stopping_is_due(budget->pairs, workload->pairs_per_layout);
    if (due || budget->stop || !(budget->pairs_needed > 0))
        look(budget, plan, workload, others);
    double pairs_left = budget->pairs_needed - (double)budget->pairs;
    if (due && !plan->pairs && pairs_left <= 0)
        budget->stop = STOP_PRECISION;
    budget->seconds_left = fmax(0, fmin(time_left, pairs_left * round_s));
}

bool budget_wants_default_link(const struct plan *plan, const struct series *series)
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

uint64_t budget_pairs_per_layout(const struct plan *plan, double relink_s, double round_s)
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

uint32_t budget_next_layout(const struct workload_record *workload)
{
    return (uint32_t)(series_count(&workload->series, true) / workload->pairs_per_layout + 1);
}
