/* Whether estimates lie within their budgets, with the errors of all packages and of all later
 * looks held to one rate. docs/method.md gives the argument. */
#pragma once

#include "analysis/stats/estimate.h"
#include "analysis/study/study.h"

enum decision_kind { DECISION_OPT_OUT, DECISION_UNDECIDED, DECISION_KEEP, DECISION_KINDS };
enum { MAX_DOUBLINGS = 10 };

extern const char *const decision_names[];

struct budget_test {
    struct estimate estimate;
    double budget_pct;
};

/* One package. */
struct budget_tests {
    struct budget_test *items;
    size_t count;
    double alpha;       /* the package's share of the error rate */
    unsigned doublings; /* of its pairs, since they were first looked at */
    bool any_time;      /* its bounds must hold wherever measuring stopped */
    double zone_pct;    /* within this of a budget, either decision is right */
};

/* The tests of one of so many @packages of studies that may have run @until_decided: first its
 * @mean, and then each of its
 * @count @workloads, unless there is only one. */
struct budget_tests budget_tests_for(bool until_decided, const struct policy *policy,
                                     const char *package, size_t packages,
                                     const struct estimate *mean, const struct estimate *workloads,
                                     size_t count);

/* The chance with which each of its intervals may err. */
double budget_tests_alpha(const struct budget_tests *tests);
/* Rounded outwards to hundredths, so that what is printed is what is judged. */
struct interval budget_tests_interval(const struct budget_tests *tests, size_t test);
/* What one interval says by itself. */
enum decision_kind budget_decide(struct interval interval, double budget_pct, double zone_pct);
enum decision_kind budget_tests_decide(const struct budget_tests *tests);
/* The doublings in all after which it would be decided if the estimates stayed; 0 if never. */
unsigned budget_tests_forecast(const struct budget_tests *tests);
void budget_tests_release(struct budget_tests *tests);
