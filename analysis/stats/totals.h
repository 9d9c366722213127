/* The ratio of two sides' totals, beside the typical ratio that trimming leaves. */
#pragma once

#include "analysis/stats/estimate.h"

struct totals {
    double log_ratio;        /* of the two totals; NaN without pairs */
    double gap;              /* that log ratio less the typical one */
    double spread;           /* the gap's standard deviation if both sides' outliers were alike */
    double baseline_outlier; /* the baseline's largest, as a share of a mean unit's total */
};

/* @typical is the log ratio that estimate_pairs() gives. */
struct totals totals_of(const struct pair_ratio *pairs, size_t count, double typical);
/* The chance of so large a gap in its direction, if each unit's departure from the typical ratio
 * could as well have gone the other way. It is seeded, and takes 20,000 passes over the units. */
double totals_chance(const struct pair_ratio *pairs, size_t count, double typical);
