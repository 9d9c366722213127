/* Tests whether estimates lie within their budgets. The chance of any wrong decision is held to one
 * rate, over all packages and however often pairs are added. See docs/method.md. */
#pragma once

#include "analysis/stats/estimate.h"
#include "analysis/study/study.h"

enum decision_kind { DECISION_OPT_OUT, DECISION_UNDECIDED, DECISION_KEEP, DECISION_KINDS };
enum { MAX_DOUBLINGS = 10 };
/* With less of its time in rebuilt code, a workload is no ground for keeping at any scale. */
enum { MIN_SCALED_PCT = 5 };

extern const char *const decision_names[];

struct budget_test {
    struct estimate estimate;
    double budget_pct;
    double rebuilt_pct; /* the share of its time in rebuilt code; with NaN or 0 it is not scaled */
};

/* The tests of one package. It is kept if all pass, and opts out if one clearly fails. */
struct budget_tests {
    struct budget_test *items;
    size_t count;
    double alpha;        /* the package's share of the error rate */
    double scaled_alpha; /* the same for the bounds that are scaled for dilution */
    unsigned doublings;  /* how often its pairs have been doubled since they were first judged */
    size_t repeats;      /* how many studies it has beyond the first on each processor */
    bool any_time;       /* its bounds must hold at whatever moment measuring stopped */
    double zone_pct;     /* within this of a budget, either decision is right */
};

/* Sets up the tests of @package. The policy's chance of a wrong decision is divided by @packages.
 * The first test is of the package's @mean, and one for each of its @count @workloads follows. With
 * a single workload there is only the first test, against the lower of the two budgets.
 * @until_decided says whether measuring stopped as soon as a decision was clear. */
struct budget_tests budget_tests_for(bool until_decided, const struct policy *policy,
                                     const char *package, size_t packages,
                                     const struct estimate *mean, const struct estimate *workloads,
                                     size_t count);

/* Has keeping judged on scaled bounds. @rebuilt_pcts has the share of the time in rebuilt code for
 * each of the @count workloads, or NaN. The policy's chance of a wrong decision is divided by
 * @packages for those bounds. */
void budget_tests_dilute(struct budget_tests *tests, const struct policy *policy, size_t packages,
                         const double *rebuilt_pcts, size_t count);

/* What the cost of @test is multiplied by, to stand for a workload with half of its time in rebuilt
 * code. It is at least 1. */
double budget_test_scale(const struct budget_test *test);
/* The chance with which each of its intervals may err. */
double budget_tests_alpha(const struct budget_tests *tests);
/* The interval of test number @test. It is rounded outwards to hundredths of a point, so that what
 * is printed is what is judged. */
struct interval budget_tests_interval(const struct budget_tests *tests, size_t test);
/* The interval of that test after scaling. Its upper bound is never below the measured one. */
struct interval budget_tests_scaled(const struct budget_tests *tests, size_t test);
/* What one @interval would decide by itself. */
enum decision_kind budget_decide(struct interval interval, double budget_pct, double zone_pct);
/* What one test would decide against @budget_pct. It opts out as measured, and keeps only if its
 * scaled bound is within budget too. */
enum decision_kind budget_tests_decide_one(const struct budget_tests *tests, size_t test,
                                           double budget_pct);
enum decision_kind budget_tests_decide(const struct budget_tests *tests);

/* Why dilution would keep a package undecided, however many pairs were added. */
enum dilution {
    DILUTION_HARMLESS,
    DILUTION_TOO_GREAT,   /* a workload has under MIN_SCALED_PCT of its time in rebuilt code */
    DILUTION_OVER_BUDGET, /* a scaled cost is over budget, and surely over half of it */
};

/* Unless the result is DILUTION_HARMLESS, it sets *@test to the test at fault. It is harmless to a
 * package that may yet opt out, because some estimate is over its budget as measured. */
enum dilution budget_tests_dilution(const struct budget_tests *tests, size_t *test);
/* How often the pairs must be doubled to decide the package if its estimates stay the same,
 * counting the doublings so far. It is 0 if MAX_DOUBLINGS are not enough. A scaled cost that is
 * over budget, but too uncertain for DILUTION_OVER_BUDGET, is taken as half of its budget. */
unsigned budget_tests_forecast(const struct budget_tests *tests);
void budget_tests_release(struct budget_tests *tests);
