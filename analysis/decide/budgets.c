#include "analysis/decide/budgets.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/proof/proof.h"
#include "analysis/stats/sequential.h"

/* The part of the chance of error that scaled bounds get. With all of it, over 5% of the studies in
 * tests/unit/decide/decisions_test.c hold a wrong decision. */
static const double scaled_part = 0.75;
/* Stands for a share of zero, so that its scale is finite. */
static const double least_rebuilt_pct = 0.01;

const char *const decision_names[] = {"opt-out", "undecided", "keep"};

struct budget_tests budget_tests_for(bool until_decided, const struct policy *policy,
                                     const char *package, size_t packages,
                                     const struct estimate *mean, const struct estimate *workloads,
                                     size_t count)
{
    struct exception terms = policy_for(policy, package);
    struct budget_tests tests = {.alpha = (1 - policy->confidence_pct / 100) / (double)packages,
                                 .any_time = until_decided || mean->steered,
                                 .zone_pct = policy_zone(policy)};
    *ARRAY_PUSH(tests.items, tests.count) = (struct budget_test){
        *mean, count == 1 ? fmin(terms.budget_pct, terms.worst_budget_pct) : terms.budget_pct, NAN};
    for (size_t i = 0; count > 1 && i < count; i++)
        *ARRAY_PUSH(tests.items, tests.count) =
            (struct budget_test){workloads[i], terms.worst_budget_pct, NAN};
    return tests;
}

void budget_tests_dilute(struct budget_tests *tests, const struct policy *policy, size_t packages,
                         const double *rebuilt_pcts, size_t count)
{
    double sum = 0, known = 0;
    for (size_t i = 0; i < count; i++) {
        tests->items[i + (count > 1)].rebuilt_pct =
            rebuilt_pcts[i] <= 0 ? least_rebuilt_pct : rebuilt_pcts[i];
        sum += isnan(rebuilt_pcts[i]) ? 0 : fmax(rebuilt_pcts[i], least_rebuilt_pct);
        known += !isnan(rebuilt_pcts[i]);
    }
    tests->items[0].rebuilt_pct = known > 0 ? sum / known : NAN;
    tests->scaled_alpha = scaled_part * (1 - policy->confidence_pct / 100) / (double)packages;
}

double budget_test_scale(const struct budget_test *test)
{
    return test->rebuilt_pct > 0 ? fmax(1, LOW_REBUILT_PCT / test->rebuilt_pct) : 1;
}

static bool is_too_diluted(const struct budget_test *test)
{
    return test->rebuilt_pct > 0 && test->rebuilt_pct < MIN_SCALED_PCT;
}

/* What a look that follows others divides its chance of error by. */
static double cost_of_looks(const struct budget_tests *tests)
{
    return tests->any_time ? 1 : ldexp((double)(1 + tests->repeats), (int)tests->doublings);
}

/* A wrong decision needs a miss in one particular direction. A look that is fixed in advance leaves
 * the other half to later ones, and a bound for any time can spend both. */
static double alpha_of_look(const struct budget_tests *tests, double alpha)
{
    return (tests->any_time ? 2 : 1) * alpha / cost_of_looks(tests);
}

double budget_tests_alpha(const struct budget_tests *tests)
{
    return alpha_of_look(tests, tests->alpha / (double)tests->count);
}

static struct interval interval_of(const struct budget_tests *tests, size_t test, double alpha,
                                   double scale)
{
    /* Student's t fits a trimmed mean of few pairs at 95%, but its far tails are too thin. With a
     * fifth fewer degrees of freedom they hold in tests/unit/decide/budgets_test.c. */
    struct estimate estimate = tests->items[test].estimate;
    estimate.df = fmax(0.8 * estimate.df, fmin(estimate.df, 1));
    struct interval exact = estimate_interval_at(
        &estimate, tests->any_time ? sequential_any_time_alpha(alpha, estimate.units) : alpha);
    /* Adding zero turns -0 into 0. */
    return (struct interval){scale * exact.change_pct, floor(100 * scale * exact.low_pct) / 100,
                             ceil(100 * scale * exact.high_pct) / 100 + 0.0};
}

struct interval budget_tests_interval(const struct budget_tests *tests, size_t test)
{
    return interval_of(tests, test, budget_tests_alpha(tests), 1);
}

/* Keeping needs every one of a package's bounds, so they need not share its chance of error.
 * That leaves less to spare for later looks, which therefore pay twice. */
struct interval budget_tests_scaled(const struct budget_tests *tests, size_t test)
{
    struct interval measured = budget_tests_interval(tests, test);
    double scale = budget_test_scale(&tests->items[test]);
    if (scale == 1)
        return measured;
    struct interval scaled = interval_of(
        tests, test, alpha_of_look(tests, tests->scaled_alpha / cost_of_looks(tests)), scale);
    scaled.high_pct = fmax(scaled.high_pct, measured.high_pct);
    return scaled;
}

enum decision_kind budget_decide(struct interval interval, double budget_pct, double zone_pct)
{
    bool may_opt_out = interval.low_pct > budget_pct - zone_pct,
         may_keep = interval.high_pct <= budget_pct + zone_pct;
    if (may_opt_out && (!may_keep || interval.change_pct > budget_pct))
        return DECISION_OPT_OUT;
    return may_keep ? DECISION_KEEP : DECISION_UNDECIDED;
}

enum decision_kind budget_tests_decide_one(const struct budget_tests *tests, size_t test,
                                           double budget_pct)
{
    enum decision_kind kind =
        budget_decide(budget_tests_interval(tests, test), budget_pct, tests->zone_pct);
    if (kind == DECISION_KEEP && is_too_diluted(&tests->items[test]))
        return DECISION_UNDECIDED;
    if (kind != DECISION_KEEP || budget_test_scale(&tests->items[test]) == 1)
        return kind;
    return budget_decide(budget_tests_scaled(tests, test), budget_pct, tests->zone_pct) == kind
               ? kind
               : DECISION_UNDECIDED;
}

enum decision_kind budget_tests_decide(const struct budget_tests *tests)
{
    bool within = tests->count > 0;
    for (size_t i = 0; i < tests->count; i++) {
        enum decision_kind kind = budget_tests_decide_one(tests, i, tests->items[i].budget_pct);
        if (kind == DECISION_OPT_OUT)
            return kind;
        within &= kind == DECISION_KEEP;
    }
    return within ? DECISION_KEEP : DECISION_UNDECIDED;
}

/* Whether its estimate is within budget as measured, and over it when scaled. */
static bool is_over_if_scaled(const struct budget_test *test)
{
    double change_pct = 100 * expm1(test->estimate.value);
    return change_pct <= test->budget_pct &&
           change_pct * budget_test_scale(test) > test->budget_pct;
}

/* Whether the scaled cost may well be half of its budget, whatever its estimate is. */
static bool may_be_cheap(const struct budget_tests *tests, size_t test)
{
    return !(budget_tests_scaled(tests, test).low_pct > tests->items[test].budget_pct / 2);
}

enum dilution budget_tests_dilution(const struct budget_tests *tests, size_t *test)
{
    enum dilution found = DILUTION_HARMLESS;
    bool may_opt_out = false;
    for (size_t i = tests->count; i-- > 0;) {
        const struct budget_test *own = &tests->items[i];
        may_opt_out |= 100 * expm1(own->estimate.value) > own->budget_pct;
        if (is_too_diluted(own)) {
            found = DILUTION_TOO_GREAT;
            *test = i;
        } else if (found != DILUTION_TOO_GREAT && is_over_if_scaled(own) &&
                   budget_tests_decide_one(tests, i, own->budget_pct) != DECISION_KEEP &&
                   !may_be_cheap(tests, i)) {
            found = DILUTION_OVER_BUDGET;
            *test = i;
        }
    }
    return may_opt_out ? DILUTION_HARMLESS : found;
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
    for (size_t i = 0; i < later.count; i++) {
        struct budget_test *own = &later.items[i];
        if (is_over_if_scaled(own) && may_be_cheap(tests, i))
            own->estimate.value = log1p(own->budget_pct / 2 / budget_test_scale(own) / 100);
    }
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
