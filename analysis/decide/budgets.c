#include "analysis/decide/budgets.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/stats/sequential.h"

const char *const decision_names[] = {"opt-out", "undecided", "keep"};

struct budget_tests budget_tests_for(bool until_decided, const struct policy *policy,
                                     const char *package, size_t packages,
                                     const struct estimate *mean, const struct estimate *workloads,
                                     size_t count)
{
    struct exception terms = policy_for(policy, package);
    struct budget_tests tests = {.alpha = (1 - policy->confidence_pct / 100) / (double)packages,
                                 .any_time = until_decided || mean->steered,
                                 .zone_pct = policy_zone(policy, until_decided)};
    *ARRAY_PUSH(tests.items, tests.count) = (struct budget_test){
        *mean, count == 1 ? fmin(terms.budget_pct, terms.worst_budget_pct) : terms.budget_pct};
    for (size_t i = 0; count > 1 && i < count; i++)
        *ARRAY_PUSH(tests.items, tests.count) =
            (struct budget_test){workloads[i], terms.worst_budget_pct};
    return tests;
}

/* A wrong decision needs a miss in one particular direction. A look that is fixed in advance leaves
 * the other half to later ones, and a bound for any time can spend both. */
double budget_tests_alpha(const struct budget_tests *tests)
{
    return ldexp(tests->alpha / (double)tests->count, tests->any_time ? 1 : -(int)tests->doublings);
}

struct interval budget_tests_interval(const struct budget_tests *tests, size_t test)
{
    /* Student's t fits a trimmed mean of few pairs at 95%, but its far tails are too thin. With a
     * fifth fewer degrees of freedom they hold in tests/unit/decide/budgets_test.c. */
    struct estimate estimate = tests->items[test].estimate;
    estimate.df = fmax(0.8 * estimate.df, fmin(estimate.df, 1));
    double alpha = budget_tests_alpha(tests);
    struct interval exact = estimate_interval_at(
        &estimate, tests->any_time ? sequential_any_time_alpha(alpha, estimate.units) : alpha);
    /* Adding zero turns -0 into 0. */
    return (struct interval){exact.change_pct, floor(100 * exact.low_pct) / 100,
                             ceil(100 * exact.high_pct) / 100 + 0.0};
}

enum decision_kind budget_decide(struct interval interval, double budget_pct, double zone_pct)
{
    bool may_opt_out = interval.low_pct > budget_pct - zone_pct,
         may_keep = interval.high_pct <= budget_pct + zone_pct;
    if (may_opt_out && (!may_keep || interval.change_pct > budget_pct))
        return DECISION_OPT_OUT;
    return may_keep ? DECISION_KEEP : DECISION_UNDECIDED;
}

enum decision_kind budget_tests_decide(const struct budget_tests *tests)
{
    bool within = tests->count > 0;
    for (size_t i = 0; i < tests->count; i++) {
        enum decision_kind kind = budget_decide(budget_tests_interval(tests, i),
                                                tests->items[i].budget_pct, tests->zone_pct);
        if (kind == DECISION_OPT_OUT)
            return kind;
        within &= kind == DECISION_KEEP;
    }
    return within ? DECISION_KEEP : DECISION_UNDECIDED;
}

static void double_pairs(struct estimate *estimate)
{
    estimate->error = hypot(estimate->error, estimate->lasting) / sqrt(2);
    estimate->df *= estimate->pooled ? 1 : 2;
    estimate->units *= 2;
}

unsigned budget_tests_forecast(const struct budget_tests *tests)
{
    AUTO(budget_tests) later = *tests;
    later.items = memcpy(xcalloc(tests->count, sizeof(*later.items)), tests->items,
                         tests->count * sizeof(*later.items));
    while (later.doublings++ < MAX_DOUBLINGS) {
        for (size_t i = 0; i < later.count; i++)
            double_pairs(&later.items[i].estimate);
        if (budget_tests_decide(&later) != DECISION_UNDECIDED)
            return later.doublings;
    }
    return 0;
}

void budget_tests_release(struct budget_tests *tests)
{
    free(tests->items);
}
