/* Turns a workload's pairs into the pairs that the statistics take. */
#pragma once

#include "analysis/stats/estimate.h"
#include "analysis/study/study.h"

struct pairing {
    struct pair_ratio *pairs;
    size_t count;
    /* A zero has no ratio, and dropping only those pairs would bias the rest: there are none. */
    bool has_zeros;
    double widening; /* of an estimate's error; 1 unless they are adjusted */
};

/* @side over @baseline; with @less, divided in turn by that side's ratio to the first. */
struct quotient {
    size_t side, baseline, less;
};

/* The pairs of @of, on the drawn layouts (each a unit) or on the default link (each
 * pair a unit). Pairs that did not count @metric on both sides are skipped. Where higher is
 * better the ratio is inverted, so that positive always means worse. */
struct pairing pairing_of(const struct workload_record *workload, const char *metric,
                          struct quotient of, bool drawn);
/* The pairs on the drawn layouts, less what the offsets of hot functions explain. */
struct pairing pairing_adjusted(const struct workload_record *workload, const char *metric,
                                struct quotient of);
/* Every pair, with the default link as one unit. */
struct pairing pairing_by_layout(const struct workload_record *workload, const char *metric,
                                 size_t side);
/* One side's runs alone, each as a log of its own, for samples that are unpaired. */
struct pairing pairing_of_side(const struct series *series, const char *metric, size_t side);
/* NaN if it was never counted. */
double pairing_median(const struct series *series, const char *metric, size_t side, bool drawn);
void pairing_release(struct pairing *pairing);
