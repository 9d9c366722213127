/* An estimate with its verdict, and the processors on which it rests. */
#pragma once

#include "analysis/findings/verdict.h"

struct figure {
    size_t pairs;
    size_t units;
    struct interval interval;
    enum verdict verdict;
    double more_pairs;        /* NaN unless inconclusive, and of one study */
    struct estimate estimate; /* without its influences */
};

#define NO_FIGURE                                                                                  \
    ((struct figure){.interval = NO_INTERVAL, .more_pairs = NAN, .estimate = NO_ESTIMATE})

/* What stands between a workload's figure and a decision, as codes. NULL where nothing does. */
struct flaws {
    const char *obstacle; /* to any decision */
    const char *cause;    /* of that, as exact as is known */
    const char *doubt;    /* to keeping frame pointers */
};

/* What the replicates on one processor say. */
struct processor_figure {
    const char *processor;
    size_t replicates;
    struct estimate estimate;
    struct interval interval;
    /* Of a workload: */
    struct flaws flaws; /* the first that any of them has */
    uint64_t doublings; /* the most */
    double pairs_s;     /* that their pairs took */
};

/* Where a figure holds. It borrows the names and the codes. */
struct scope {
    size_t replicates;
    struct processor_figure *processors; /* by name. A study's own is there even without pairs */
    size_t processor_count;
    double covariance; /* as in struct pool, like the next */
    struct interval elsewhere;
};

struct figure figure_of(const struct estimate *estimate, double margin_pct);
/* Of one study's @figure on @processor, or with NULL on no one processor. */
struct scope scope_of_study(const struct figure *figure, const char *processor);
struct scope scope_copy(const struct scope *scope);
/* NULL if it has no such @processor. */
struct processor_figure *scope_find(const struct scope *scope, const char *processor);
/* Takes account of @more replicates' flaws, doublings and time. */
void processor_figure_tally(struct processor_figure *sum, const struct processor_figure *more);
void scope_release(struct scope *scope);
