/* Many studies' estimates of one quantity, as three answers: each processor's, their mean, and the
 * range for another. docs/method.md gives the formulas and the reasons.
 *
 * The sittings' variance is a workload's own, or that of all together if that is larger; the others
 * lend it up to four degrees of freedom. With two or three processors, workloads lend each other
 * what is missing to three for the variance between those, which rises towards their mean and never
 * falls. The part of it that moves all workloads at once keeps its own degrees of freedom, and the
 * two multiples of t are combined by Banerjee's rule. Decisions borrow none. */
#pragma once

#include "analysis/stats/estimate.h"

struct pool_entry {
    const char *processor;
    bool seeded; /* it shares its layouts with the entries that have the same: */
    uint64_t seed;
    struct estimate estimate; /* with an interval */
};

struct pool_processor {
    const char *name;
    size_t entries;
    struct estimate estimate;
};

/* Zero-initialised is empty. */
struct pool {
    struct pool_entry *entries;
    size_t count;
    double least_sitting_variance; /* that is known from elsewhere */

    /* What pools_settle() makes of them: */
    struct pool_processor *processors; /* by name */
    size_t processor_count;
    double common_sitting_variance; /* of all the pools that were settled with it */
    double covariance;              /* of two processors' errors, on average */
    struct estimate mean;           /* its degrees of freedom are its own, with none lent */
    struct interval interval;       /* of the mean */
    struct interval elsewhere;      /* NaN with fewer than two processors */
};

void pool_add(struct pool *pool, struct pool_entry entry);
/* The @count pools are of like quantities, and lend each other what they show of the spreads. */
void pools_settle(struct pool *pools, size_t count);
void pool_release(struct pool *pool);
