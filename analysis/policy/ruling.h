/* Whether estimates lie within their budgets, with the errors of all packages and of all later
 * looks held to one rate. docs/reviewers.md gives the argument. */
#pragma once

#include "analysis/stats/estimate.h"

enum ruling { RULING_OPT_OUT, RULING_UNDECIDED, RULING_KEEP, RULINGS };
enum { MAX_DOUBLINGS = 10 };

extern const char *const ruling_names[];

struct budgeted {
    struct estimate estimate;
    double budget_pct;
};

/* One package. */
struct hearing {
    struct budgeted *tests;
    size_t count;
    double alpha;       /* the package's share of the error rate */
    unsigned doublings; /* of its pairs, since they were first looked at */
};

/* The chance with which each of its intervals may err. */
double ruling_alpha(const struct hearing *hearing);
/* Rounded outwards to hundredths, so that what is printed is what is judged. */
struct interval ruling_interval(const struct hearing *hearing, size_t test);
enum ruling ruling_of(const struct hearing *hearing);
/* The doublings in all after which it would be decided if the estimates stayed; 0 if never. */
unsigned ruling_forecast(const struct hearing *hearing);
void hearing_release(struct hearing *hearing);
