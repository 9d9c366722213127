/* Turns a workload's series into the log ratios that the statistics take. */
#pragma once

#include "analysis/stats/estimate.h"
#include "analysis/study/study.h"

struct pairing {
    struct pair_ratio *pairs;
    size_t count;
    /* Some value was zero. That has no ratio, and dropping only such pairs would bias the rest, so
     * @count is 0. */
    bool has_zeros;
    double widening; /* the factor by which to widen an estimate's error; 1 unless adjusted */
};

/* Which sides to compare, by their places in the plan. The ratio is side / baseline. If @less is
 * not 0, it is (side / baseline) / (less / side 0), which compares two costs in a factorial
 * study. With @averages it is instead the geometric mean of those two ratios. */
struct quotient {
    size_t side, baseline, less;
    bool averages;
};

/* The ratios @of for @metric. With @drawn they are of the drawn layouts, each of which is a unit.
 * Otherwise they are of the default link, where each pair is a unit. Pairs that lack @metric are
 * skipped. Where higher is better the ratio is inverted, so that positive always means worse. */
struct pairing pairing_of(const struct workload_record *workload, const char *metric,
                          struct quotient of, bool drawn);
/* The ratios on the drawn layouts, adjusted by offsets_adjust(). They stay unadjusted if there are
 * too few layouts, or if some pair lacks its offsets. The caller applies the result's @widening. */
struct pairing pairing_adjusted(const struct workload_record *workload, const char *metric,
                                struct quotient of);
/* The ratios of @side to the baseline in every pair, with the default link as one unit. */
struct pairing pairing_by_layout(const struct workload_record *workload, const char *metric,
                                 size_t side);
/* The logs of one side's own values, for samples that are unpaired. */
struct pairing pairing_of_side(const struct series *series, const char *metric, size_t side);
/* The median of one side's values of @metric; NaN if it was never counted. */
double pairing_median(const struct series *series, const char *metric, size_t side, bool drawn);
void pairing_release(struct pairing *pairing);
