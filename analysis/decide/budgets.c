#include "analysis/decide/budgets.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const decision_names[] = {"opt-out", "undecided", "keep"};

double budget_tests_alpha(const struct budget_tests *tests)
{
    return ldexp(tests->alpha / (double)tests->count, -(int)tests->doublings);
}

struct interval budget_tests_interval(const struct budget_tests *tests, size_t test)
{
    /* Student's t fits a trimmed mean of few pairs at 95%, but its far tails are too thin. With a
     * fifth fewer degrees of freedom they hold in tests/unit/decide/budgets_test.c. */
    struct estimate estimate = tests->items[test].estimate;
    estimate.df = fmax(0.8 * estimate.df, fmin(estimate.df, 1));
    struct interval exact = estimate_interval_at(&estimate, budget_tests_alpha(tests));
    /* Adding zero turns -0 into 0. */
    return (struct interval){exact.change_pct, floor(100 * exact.low_pct) / 100,
                             ceil(100 * exact.high_pct) / 100 + 0.0};
}

enum decision_kind budget_decide(struct interval interval, double budget_pct)
{
    if (interval.low_pct > budget_pct)
        return DECISION_OPT_OUT;
    return interval.high_pct <= budget_pct ? DECISION_KEEP : DECISION_UNDECIDED;
}

enum decision_kind budget_tests_decide(const struct budget_tests *tests)
{
    bool within = tests->count > 0;
    for (size_t i = 0; i < tests->count; i++) {
        enum decision_kind kind =
            budget_decide(budget_tests_interval(tests, i), tests->items[i].budget_pct);
        if (kind == DECISION_OPT_OUT)
            return kind;
        within &= kind == DECISION_KEEP;
    }
    return within ? DECISION_KEEP : DECISION_UNDECIDED;
}

unsigned budget_tests_forecast(const struct budget_tests *tests)
{
    AUTO(budget_tests) later = *tests;
    later.items = memcpy(xcalloc(tests->count, sizeof(*later.items)), tests->items,
                         tests->count * sizeof(*later.items));
    while (later.doublings++ < MAX_DOUBLINGS) {
        for (size_t i = 0; i < later.count; i++) {
            later.items[i].estimate.error /= sqrt(2);
            later.items[i].estimate.df *= 2;
        }
        if (budget_tests_decide(&later) != DECISION_UNDECIDED)
            return later.doublings;
    }
    return 0;
}

void budget_tests_release(struct budget_tests *tests)
{
    free(tests->items);
}
