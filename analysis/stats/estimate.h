/* The paired log ratio and its 95% interval. docs/method.md gives the formulas and the reasons. */
#pragma once

#include <math.h>

#include "analysis/base/mem.h"

struct pair_ratio {
    double log_ratio; /* ln(variant / baseline) */
    uint32_t unit;    /* pairs of one unit (a layout) are adjacent, and not independent */
    bool variant_first;
    double baseline; /* its own amount, which only totals need */
    double gauge_ns; /* the mean of its two runs'; 0 if it was not read */
};

/* A unit's signed share of the standard error: the squares of all shares sum to its square. */
struct influence {
    uint32_t unit;
    double share;
};

struct estimate {
    size_t pairs;
    size_t units;
    double value; /* NaN without pairs */
    double error; /* NaN when the data cannot support an interval */
    double df;
    size_t others;  /* comparisons whose intervals must hold together with this one's */
    bool steered;   /* its series may have ended because of where it lay */
    bool pooled;    /* the scatter of studies is in its error, so more pairs add nothing to @df */
    double lasting; /* the part of its error that no number of pairs removes */
    /* The standard deviation of an error that all its pairs share, such as the luck of one link.
     * It is not a part of @error. Every interval includes it, and no replicate reduces it. */
    double luck;
    struct influence *influences; /* one a unit, in the pairs' order; NULL without an interval */
};

/* In percent. Whatever is unknown is NaN. */
struct interval {
    double change_pct;
    double low_pct;
    double high_pct;
};

enum { MIN_UNITS = 3 };

#define NO_ESTIMATE ((struct estimate){.value = NAN, .error = NAN, .df = NAN})
#define NO_INTERVAL ((struct interval){NAN, NAN, NAN})

/* From a log ratio and how far it may be off. */
struct interval interval_around(double value, double reach);

struct estimate estimate_pairs(const struct pair_ratio *pairs, size_t count);
/* Takes account of the counts and the conditions of one @part of @whole. */
void estimate_tally(struct estimate *whole, const struct estimate *part);
void estimate_widen(struct estimate *estimate, double factor);
/* The chance of error at which its own interval is taken: 5%, shared by Bonferroni. */
double estimate_alpha(const struct estimate *estimate);
struct interval estimate_interval(const struct estimate *estimate);
/* How far an interval at the chance @alpha reaches, if it would reach @plain without its luck. */
double estimate_reach(const struct estimate *estimate, double plain, double alpha);
/* The interval that errs with the chance @alpha. */
struct interval estimate_interval_at(const struct estimate *estimate, double alpha);
/* The error of a normal estimate that has the same 95% interval but for its luck, and the way back
 * from such an error to an interval. */
double estimate_normal_error(const struct estimate *estimate);
struct interval interval_of_normal(double value, double error);
/* In percentage points; infinite without an interval. */
double estimate_half_width(const struct estimate *estimate);
/* Its error together with its luck. */
static inline double estimate_whole_error(const struct estimate *estimate)
{
    return hypot(estimate->error, estimate->luck);
}
/* Whether most of its error would outlast any number of pairs. */
static inline bool estimate_is_stuck(const struct estimate *estimate)
{
    return 2 * hypot(estimate->lasting, estimate->luck) > estimate_whole_error(estimate);
}
void estimate_release(struct estimate *estimate);
