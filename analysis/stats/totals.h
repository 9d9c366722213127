/* The ratio of two sides' totals, beside the typical ratio that trimming leaves. */
#pragma once

#include "analysis/stats/estimate.h"

struct totals {
    double log_ratio; /* of the two totals; NaN without pairs */
    double gap;       /* that log ratio less the typical one */
    double spread;    /* the gap's standard deviation if both sides' outliers were alike */
    /* The most by which one unit's variant fell short of the typical ratio, as a share of an
     * average unit's time. A slow run of the baseline makes this large. */
    double baseline_outlier;
};

/* @typical is the value that estimate_pairs() gives: the trimmed mean of the log ratios. */
struct totals totals_of(const struct pair_ratio *pairs, size_t count, double typical);
/* The chance of so large a gap in its direction, if each unit's departure from the typical ratio
 * could as well have gone the other way. It is seeded, and takes 20,000 passes over the units, or
 * more if @enough is tiny. It stops once the chance is clearly above @enough, and then returns some
 * value above that.
 */
double totals_chance(const struct pair_ratio *pairs, size_t count, double typical, double enough);
