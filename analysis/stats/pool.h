/* A random-effects meta-analysis on two levels: studies within a processor, and processors. From
 * many studies' estimates of one quantity it gives each processor's estimate, their mean, and a
 * prediction for another processor. docs/method.md gives the formulas and the reasons.
 *
 * A few studies say little about their own spread. So pools of like quantities are settled
 * together, and each borrows degrees of freedom from the others. What is still unknown then is
 * bounded by the spread in the published studies. */
#pragma once

#include "analysis/stats/estimate.h"

/* The standard deviations of a workload's log ratio in results/distro: between studies on one
 * processor, and between processors. tests/e2e/test_pool_oracle.py derives them again. */
#define PUBLISHED_STUDY_SPREAD 0.0018
#define PUBLISHED_PROCESSOR_SPREAD 0.0093

/* One study's estimate. */
struct pool_entry {
    const char *processor;
    bool seeded; /* it drew its layouts from @seed, as did any entry with that seed */
    uint64_t seed;
    struct estimate estimate; /* it must have an interval */
    /* If not 0, it is joined from so many studies, and its error holds their spread already. It
     * must then be its processor's only entry. */
    size_t joined;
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
    double least_study_variance; /* a floor for the variance between studies, if known */
    bool unlike_published; /* its quantity is no speed, so the published spreads do not apply */

    /* What pools_settle() makes of them: */
    struct pool_processor *processors; /* sorted by name */
    size_t processor_count;
    double common_study_variance; /* between studies, over all pools that were settled together */
    double covariance;            /* between two processors' errors, on average */
    /* The mean with an equal weight for each processor. Its degrees of freedom leave out those that
     * are borrowed from other pools. */
    struct estimate mean;
    struct interval interval;   /* of the mean */
    struct interval prediction; /* for another processor; NaN with fewer than two */
};

void pool_add(struct pool *pool, struct pool_entry entry);
bool pool_has_processor(const struct pool *pool, const char *processor);
/* Whether two entries ran on the same layouts, so that their errors move together. */
bool pool_share_layouts(const struct pool_entry *a, const struct pool_entry *b);
/* Computes the results of @count pools of like quantities, once all their entries are added. */
void pools_settle(struct pool *pools, size_t count);
void pool_release(struct pool *pool);
