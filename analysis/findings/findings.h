/* All that follows from a study, as one tree of target, workload, side and metric. It is computed
 * once; reports, decisions and trends only read it. It points into the study, which must outlive
 * it. Several studies give the same tree: see pooled.h.
 *
 * Arrays by side have the plan's order, and nothing at the baseline's place. */
#pragma once

#include "analysis/findings/figure.h"
#include "analysis/findings/profile_findings.h"
#include "analysis/stats/spread.h"
#include "analysis/study/pairing.h"

struct era;
struct replicates;
struct workload_replicates;

/* One metric of one workload, between the baseline and one other side. */
struct comparison {
    const char *metric;
    struct figure figure;
    struct scope scope;
    struct note *reason; /* why it has no figure, or no verdict; or NULL */
    double baseline_median;
    double variant_median;
};

/* A workload's pairs, split by their speed gauge. */
struct host_state {
    bool varied;         /* enough for the rest to mean anything */
    bool depends;        /* the two figures differ by more than chance */
    double slowdown_pct; /* of the gauge, from quiet to busy */
    struct figure quiet, busy;
};

struct side_findings {
    /* The first is the primary one, and is there even without a figure. */
    struct comparison *metrics;
    size_t metric_count;
    /* Of the primary metric: */
    struct figure default_link; /* of those very files, and so without luck */
    struct figure unadjusted;   /* for the offsets of hot functions */
    struct spread spread;
    struct host_state host;
    double total_pct;     /* the change of the total; NaN without pairs */
    struct notes doubts;  /* as doubts.h has them */
    verdict_set withheld; /* for those */
    double framed_pct;    /* of the package's functions; NaN if unknown */
};

/* Of a factorial study: fp against omit, the same with the addition, the second less the first,
 * and fp with the addition against plain omit. */
enum { EFFECT_COST, EFFECT_COST_PLUS, EFFECT_DIFFERENCE, EFFECT_OVERALL, EFFECTS };

struct effects {
    bool known;
    struct figure figures[EFFECTS];
};

struct workload_findings {
    const struct target_record *target;
    const struct workload_record *record;
    const struct workload_replicates *replicates; /* NULL in one study's findings */
    char *label;                                  /* "target/workload" */
    const char *arch;
    struct proof proof;
    double rebuilt_pct; /* of its CPU time; NaN if unknown */
    bool weak_proof;    /* it rests on the files that were mapped, and on no samples */
    bool failed;        /* itself, or its target before it was done */
    bool left_out;      /* failed or invalid, and so without a figure */
    struct side_findings sides[MAX_SIDES];
    struct effects effects;
    struct profile_findings *profile; /* may be NULL */
    struct notes notes;
};

/* A geometric mean of primary metrics: a target's workloads, or the suite's targets. */
struct mean {
    size_t parts;    /* with none, there is no mean */
    size_t left_out; /* failed, invalid or not yet measured */
    bool proven;
    verdict_set withheld; /* from some part, for its doubts */
    bool single_layout;
    struct figure figure;
    struct scope scope;
    struct interval as_sample; /* of an overall mean: with its packages taken as drawn at random */
};

struct target_findings {
    const struct target_record *record;
    char *label;
    const char *arch;                    /* may be NULL */
    char *processor;                     /* in one study's findings */
    struct workload_findings *workloads; /* a part of the study's */
    size_t workload_count;
    struct mean means[MAX_SIDES];
    struct effects effects;        /* known if it has several workloads with them */
    struct note *compilers_differ; /* or NULL */
    const struct era *era;         /* NULL unless its replicates are nights */
    struct notes notes;
};

/* The means over the packages of one architecture. */
struct overall {
    const char *arch;
    struct mean means[MAX_SIDES];
};

struct findings {
    const struct study *study;           /* of several, the newest that has these sides */
    const struct replicates *replicates; /* NULL for one study */
    bool until_decided;                  /* each study was measured so */
    double margin_pct;
    size_t side_count;
    struct target_findings *targets;
    size_t target_count;
    struct workload_findings *workloads; /* of all targets, in order */
    size_t workload_count;
    struct overall *overalls; /* one study has one */
    size_t overall_count;
    bool has_failures;          /* a target failed, or a workload, or its proof */
    const struct note *warning; /* what a reader must know before any figure, or NULL */
    struct notes advice;        /* on what would settle the open verdicts */
    struct notes notes;
    struct notes threats; /* to its validity */
    char *command;        /* that makes such a study again */
};

struct findings findings_of(const struct study *study, double margin_pct);
/* All on which some figure rests, sorted. */
struct strlist findings_processors(const struct findings *findings);
/* @name, and its @arch if the findings have several. */
char *findings_name(const struct findings *findings, const char *name, const char *arch);
void findings_release(struct findings *findings);

static inline const struct comparison *findings_primary(const struct workload_findings *workload,
                                                        size_t side)
{
    return &workload->sides[side].metrics[0];
}

/* The pairs behind that comparison, unadjusted. */
static inline struct pairing findings_primary_pairs(const struct workload_findings *workload,
                                                    size_t side)
{
    return pairing_of(workload->record, findings_primary(workload, side)->metric,
                      (struct quotient){.side = side}, !workload->record->single_layout);
}

static inline const char *findings_label(const struct findings *findings, size_t side)
{
    return findings->study->plan.variants.items[side];
}
