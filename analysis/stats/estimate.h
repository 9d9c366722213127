/* The estimate of a log ratio from pairs, and its confidence interval. It is a trimmed mean over
 * units. A unit is an independent observation: a layout with all its pairs, or one pair where there
 * is a single layout. docs/method.md gives the formulas and the reasons. */
#pragma once

#include <math.h>

#include "analysis/base/mem.h"
#include "analysis/base/numbers.h"

struct pair_ratio {
    double log_ratio;   /* ln(variant / baseline) */
    uint32_t unit;      /* the pairs of one unit must be adjacent */
    bool variant_first; /* the variant ran before the baseline */
    double baseline;    /* the baseline's own value, which only totals.h needs */
    double gauge_ns;    /* the speed gauge, as the mean around both runs; 0 if it was not read */
};

/* A unit's signed share of the standard error: the squares of all shares sum to its square. */
struct influence {
    uint32_t unit;
    double share;
};

struct estimate {
    size_t pairs;
    size_t units;
    double value;   /* the log ratio; NaN without pairs */
    double error;   /* its standard error; NaN if the data cannot support an interval */
    double df;      /* the degrees of freedom of the error */
    size_t others;  /* how many other intervals must hold together with this one */
    bool steered;   /* measuring may have stopped because of the value itself */
    bool pooled;    /* the scatter of studies is in its error, so more pairs add nothing to @df */
    double lasting; /* the part of @error that no number of pairs removes */
    /* The most that the true standard error can plausibly be, or 0 if nothing limits it. No
     * interval is wider than a normal one with this error, however few degrees of freedom there
     * are. */
    double error_ceiling;
    /* The standard deviation of an error that all its pairs share, such as that of a single layout.
     * It is not a part of @error. Every interval includes it, and no replicate reduces it. */
    double systematic_sd;
    struct influence *influences; /* one for each unit, in order; NULL without an interval */
};

/* A value with its confidence interval, in percent. Whatever is unknown is NaN. @change_pct holds
 * the value even if that is a share and not a change. */
struct interval {
    double change_pct;
    double low_pct;
    double high_pct;
};

enum { MIN_UNITS = 3 };

#define NO_ESTIMATE ((struct estimate){.value = NAN, .error = NAN, .df = NAN})
#define NO_INTERVAL ((struct interval){NAN, NAN, NAN})

/* The interval of the log ratio @value, plus or minus @reach. */
struct interval interval_around(double value, double reach);

/* The result owns its influences, so the caller releases it. */
struct estimate estimate_pairs(const struct pair_ratio *pairs, size_t count);
/* Adds the pairs and units of @part to @whole, and sets each flag that @part has. @whole also gets
 * the larger of their @others and of their @systematic_sd. Its value and error stay. */
void estimate_tally(struct estimate *whole, const struct estimate *part);
/* Multiplies the error and the influences by @factor. */
void estimate_widen(struct estimate *estimate, double factor);
/* The chance that the estimate's interval misses the true value: 5%, or 4% if it is steered. That
 * chance is shared with the @others by Bonferroni's rule. */
double estimate_alpha(const struct estimate *estimate);
struct interval estimate_interval(const struct estimate *estimate);
/* Returns the half-width @plain, held to the estimate's ceiling and with its systematic error
 * included. Both half-widths are log ratios, for an interval that errs with the chance @alpha. */
double estimate_reach(const struct estimate *estimate, double plain, double alpha);
/* The interval that errs with the chance @alpha. */
struct interval estimate_interval_at(const struct estimate *estimate, double alpha);
/* The standard error that gives the same 95% interval under a normal distribution as @estimate has
 * under Student's. It leaves out the systematic error. */
double estimate_normal_error(const struct estimate *estimate);
/* The 95% interval of a normal estimate. */
struct interval interval_of_normal(double value, double error);
/* The half-width of its interval, in percentage points; infinite without an interval. */
double estimate_half_width(const struct estimate *estimate);
/* Its standard error and its systematic error together. */
static inline double estimate_whole_error(const struct estimate *estimate)
{
    return hypot(estimate->error, estimate->systematic_sd);
}
/* Whether most of its error would outlast any number of pairs. */
static inline bool estimate_is_stuck(const struct estimate *estimate)
{
    return 2 * hypot(estimate->lasting, estimate->systematic_sd) > estimate_whole_error(estimate);
}
void estimate_release(struct estimate *estimate);

/* The share of @hits in @totals, which both have a count for each pair. The interval is the wider
 * of the exact binomial one and the one from the scatter between pairs. */
struct interval share_of(const struct numbers *hits, const struct numbers *totals);
/* Student's interval for the plain mean of @values, which errs with the chance @alpha. */
struct interval share_mean(const struct numbers *values, double alpha);

/* How much of the scatter comes from layouts, and how much from runs. Both are standard deviations
 * of a pair's log ratio, and NaN where the pairs cannot tell. */
struct spread {
    double layout_sd;
    double run_sd;
};

/* Splits the scatter of @pairs, whose units must be layouts. Repeats within a layout show the runs'
 * part. The first @fixed pairs are on the default link, which was not drawn at random, so they
 * count only towards the runs' part. */
struct spread spread_split(const struct pair_ratio *pairs, size_t count, size_t fixed);
