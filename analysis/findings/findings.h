/* Everything that follows from a study: figures, verdicts and notes, as one tree of targets,
 * workloads, sides and metrics. It is computed once, and reports, decisions and trends only read
 * it. It points into the study, which must outlive it. analysis/pooled/pooled.h builds the same
 * tree for several studies.
 *
 * An array by side is in the plan's order. Its first entry, the baseline's, is unused. */
#pragma once

#include "analysis/findings/figure.h"
#include "analysis/findings/profile_findings.h"
#include "analysis/study/pairing.h"

struct recent_nights;
struct replicates;
struct workload_replicates;

/* One metric of one workload, between the baseline and one other side. */
struct comparison {
    const char *metric;
    struct figure figure;
    struct scope scope;
    struct note *reason;    /* why it has no figure or no verdict; otherwise NULL */
    double baseline_median; /* in the metric's own unit */
    double variant_median;
};

/* A workload's cost while the host was quiet and while it was busy. The speed gauge, a fixed piece
 * of work that is timed around each run, tells which pairs were which. */
struct host_state {
    bool varied;         /* the host's speed varied enough; if not, ignore the other members */
    bool depends;        /* the quiet and the busy figure differ by more than chance */
    double slowdown_pct; /* how much longer the gauge took while the host was busy */
    struct figure quiet, busy;
};

/* One side of one workload, compared with the baseline. */
struct side_findings {
    /* The first is the primary metric, which decides. It is there even without a figure. */
    struct comparison *metrics;
    size_t metric_count;
    /* The next five describe the primary metric. */
    struct figure default_link; /* of the binaries as the build linked them, and of no others */
    struct figure unadjusted;   /* without allowing for where hot functions lie in a cache line */
    struct spread spread; /* how much of the noise comes from layouts, and how much from runs */
    struct host_state host;
    /* The change in the sum over all runs, outliers included; NaN without pairs. */
    double total_pct;
    struct notes caveats; /* reasons not to believe the figure, the gravest first: see caveats.h */
    verdict_set withheld; /* the verdicts that the caveats rule out */
    double framed_pct; /* the share of the package's functions that have a frame; NaN if unknown */
};

/* The figures of a factorial study such as omit,fp,omit+pgo,fp+pgo. In order: fp against omit,
 * fp+pgo against omit+pgo, the second less the first, and fp+pgo against omit. */
enum { EFFECT_COST, EFFECT_COST_PLUS, EFFECT_DIFFERENCE, EFFECT_OVERALL, EFFECTS };

struct effects {
    bool known; /* false unless the study is factorial and has pairs for these */
    struct figure figures[EFFECTS];
};

struct workload_findings {
    const struct target_record *target;
    const struct workload_record *record;
    const struct workload_replicates *replicates; /* NULL in one study's findings */
    char *label;                                  /* "target/workload" */
    size_t target_place;                          /* in the targets of its findings */
    const char *arch;
    struct proof proof;
    double rebuilt_pct; /* the share of its CPU time in rebuilt code; NaN if unknown */
    bool weak_proof;    /* it is proven by its mapped files alone, without samples of its time */
    bool failed;        /* it failed, or its target failed before it was done */
    bool left_out;      /* it failed or its proof is invalid, so it has no figure */
    struct side_findings *sides; /* one for each side; that of the baseline is empty */
    struct effects effects;
    struct profile_findings *profile; /* NULL unless it was profiled */
    struct notes notes;
};

/* A geometric mean of primary metrics: over a target's workloads, or over all targets. */
struct mean {
    size_t parts;         /* the workloads or targets in it; with none, there is no mean */
    size_t left_out;      /* the workloads that are failed, invalid or not yet measured */
    bool proven;          /* every part is proven */
    verdict_set withheld; /* the verdicts that the caveats of some part rule out */
    bool single_layout;   /* some part ran on a single layout */
    struct figure figure;
    struct scope scope;
    /* Of an overall mean: its interval if the packages were a random sample. */
    struct interval as_sample;
};

struct target_findings {
    const struct target_record *record;
    char *label;      /* its name, with the architecture if the findings have several */
    const char *arch; /* may be NULL */
    char *processor;  /* where it ran, as processor_name() has it; NULL for several studies */
    struct workload_findings *workloads; /* a slice of the array in struct findings */
    size_t workload_count;
    struct mean means[MAX_SIDES];
    struct effects effects;        /* the means over its workloads, if it has several */
    struct note *compilers_differ; /* a warning if its sides had different compilers, or NULL */
    const struct recent_nights
        *recent_nights; /* the nights that count; NULL unless its studies are a nightly series */
    struct notes notes;
};

/* The means over the packages of one architecture. */
struct overall {
    const char *arch;
    struct mean means[MAX_SIDES];
};

struct findings {
    const struct study *study;           /* for several studies, the newest that has these sides */
    const struct replicates *replicates; /* NULL for one study */
    bool until_decided;                  /* every study was measured with --until-decided */
    double margin_pct;                   /* a change within this, either way, is negligible */
    struct phases phases;                /* for several studies, their sum */
    size_t side_count;
    struct target_findings *targets;
    size_t target_count;
    struct workload_findings *workloads; /* of all targets, in order */
    size_t workload_count;
    struct overall *overalls; /* one for each architecture */
    size_t overall_count;
    bool has_failures;          /* a target, workload or proof failed, or time left no interval */
    const struct note *warning; /* what a reader must know before any figure, or NULL */
    struct notes advice;        /* how many more pairs would settle the inconclusive verdicts */
    struct notes notes;
    struct notes threats; /* the threats to its validity */
    char *command;        /* the command line that makes such a study again */
};

/* Analyses @study. This cannot fail: what is wrong with the study becomes notes. */
struct findings findings_of(const struct study *study, double margin_pct);
/* The names of all processors on which some figure rests, sorted. */
struct strlist findings_processors(const struct findings *findings);
/* A copy of @name, with @arch added if the findings have several architectures. */
char *findings_name(const struct findings *findings, const char *name, const char *arch);
/* Counts the primary metric of @workload on @side as one more part of @mean. */
void mean_count_workload(struct mean *mean, const struct workload_findings *workload, size_t side);
/* Counts a target's mean as one more part of an @overall one, if it has parts itself. */
void mean_count_target(struct mean *overall, const struct mean *target);
/* Sets the @as_sample of an overall @mean, from the log ratios of its @count packages. */
void mean_take_as_sample(struct mean *mean, const double *values, size_t count);
void findings_release(struct findings *findings);

/* The comparison of the primary metric between the baseline and @side. */
static inline const struct comparison *findings_primary(const struct workload_findings *workload,
                                                        size_t side)
{
    return &workload->sides[side].metrics[0];
}

/* The pairs behind that comparison, unadjusted. The caller releases them. */
static inline struct pairing findings_primary_pairs(const struct workload_findings *workload,
                                                    size_t side)
{
    return pairing_of(workload->record, findings_primary(workload, side)->metric,
                      (struct quotient){.side = side}, !workload->record->single_layout);
}

/* The name of @side, for printing. */
static inline const char *findings_label(const struct findings *findings, size_t side)
{
    return findings->study->plan.variants.items[side];
}
