/* Every figure that a report shows, computed from a study and nothing else. */
#pragma once

#include "analysis/findings/verdict.h"
#include "analysis/stats/spread.h"
#include "analysis/study/study.h"

struct figure {
    size_t pairs;
    size_t units;
    struct interval interval;
    enum verdict verdict;
    double more_pairs;        /* NaN unless inconclusive */
    struct estimate estimate; /* without its influences */
};

/* One metric of one workload, between the baseline and one other side. */
struct comparison {
    const struct target_record *target;
    const struct workload_record *workload;
    size_t side;
    const char *metric;
    bool primary;
    bool has_zeros; /* so there is no ratio */
    struct figure figure;
    double baseline_median;
    double variant_median;
    /* Of the primary metric only: */
    struct figure default_link;
    struct spread spread;
};

/* A geometric mean of primary metrics: a target's workloads, or the suite's targets. */
struct mean {
    const struct target_record *target; /* NULL for the suite */
    size_t side;
    size_t parts;
    size_t left_out; /* failed, invalid or not yet measured */
    bool proven;
    bool single_layout;
    struct figure figure;
};

enum { CROSSED_COST, CROSSED_COST_PLUS, CROSSED_DIFFERENCE, CROSSED_OVERALL, CROSSED_KINDS };

/* Of a two-by-two study: fp against omit, the same with the addition, the second less the first,
 * and fp with the addition against plain omit. */
struct crossing {
    const struct target_record *target;
    const struct workload_record *workload; /* NULL for the target's mean */
    struct figure figures[CROSSED_KINDS];
};

/* Points into the study, which must outlive it. Every workload has a primary comparison for
 * each side but the baseline, even if it has no figure. */
struct findings {
    const struct study *study;
    double margin_pct;
    struct comparison *comparisons;
    size_t comparison_count;
    struct mean *means; /* the targets' in order, then the suite's */
    size_t mean_count;
    struct crossing *crossings;
    size_t crossing_count;
};

/* What there is on one target and side. */
struct span {
    const struct comparison *first, *end;
    const struct mean *mean; /* NULL if no workload has a figure */
};

struct span findings_span(const struct findings *findings, size_t target, size_t side);
/* The suite's mean, or NULL. */
const struct mean *findings_overall(const struct findings *findings, size_t side);

void findings_compute(struct findings *findings, const struct study *study, double margin_pct);
void findings_release(struct findings *findings);
