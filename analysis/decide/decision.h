/* Whether one package keeps frame pointers or opts out, by one processor's figures or by a
 * combination of several. decisions.h asks this for every package and processor. */
#pragma once

#include "analysis/decide/budgets.h"
#include "analysis/decide/view.h"

/* The side that shows what frame pointers cost, going by its facts. It prefers one without
 * additions such as PGO, then one that leaves the libraries alone, then one with leaf frames. It is
 * never the baseline. If no side is fit, it is the one that comes closest. */
size_t judged_side(const struct plan *plan);
/* Whether @side is the baseline with frame pointers and nothing else, as fp+lto is to omit+lto. */
bool judged_side_is_fit(const struct plan *plan, size_t side);

/* What would settle a package that is undecided. */
enum remedy { REMEDY_NONE, REMEDY_PAIRS, REMEDY_MACHINE };

/* The figure that a decision goes by. For an opt-out it is one that is over its budget, and for an
 * undecided package one that is not shown to be within it. The mean comes before any workload, so
 * it is also the figure of a package that is kept, unless only a workload needed the zone. */
struct deciding_figure {
    const struct workload_findings *workload; /* NULL for the package's mean */
    struct interval interval;                 /* as measured; NaN if there is no figure */
    double budget_pct;                        /* that it is held against */
    bool in_zone;                             /* without the zone, the package would be undecided */
    double rebuilt_pct; /* the share of its time that is in rebuilt code; NaN if unknown */
    double scale;       /* 1, or more if under half of the time is in rebuilt code */
    /* The scaled upper bound, on which keeping is judged. It is a bound of its own: among many
     * packages it is less than @scale times that of @interval. */
    double scaled_high_pct;
};

/* It points into the findings and the policy. */
struct decision {
    const struct target_findings *target;
    const char *processor; /* whose figures these are; NULL if several are combined */
    size_t replicates;     /* behind its mean; for a package as a whole, on all processors */
    size_t combined;       /* how many processors are in its mean */
    enum decision_kind kind;
    const char *reason;      /* the most exact code that the findings allow */
    const char *obstacle;    /* a code if no number of pairs would decide it, or NULL */
    struct exception terms;  /* the budgets that hold for this package */
    bool opted_out;          /* the policy lists it as having opted out */
    const struct mean *mean; /* NULL if nothing was measured */
    const struct workload_findings *worst; /* the workload that speaks most against keeping */
    double confidence_pct;                 /* of the next two intervals */
    struct interval overall;               /* of the package's mean */
    struct interval worst_interval;
    enum decision_kind overall_kind; /* what each of those intervals would decide by itself */
    enum decision_kind worst_kind;
    struct deciding_figure deciding;
    /* Only some workloads were measured on this processor, and those are within budget.
     * decisions_of() then leaves the processor out of the package's @processors. */
    bool raises_no_objection;
    enum remedy remedy;
    const char *wanted; /* the processor on which to measure; NULL if any will do */
    uint64_t extend;    /* the factor for --extend that would settle it; 0 if none would */
    double extend_s;    /* how long that would take */

    /* Only for a package as a whole, as decisions_of() gives it: */
    enum combine rule;
    struct decision *processors; /* the decision on each processor by itself */
    size_t processor_count;
    const char *objecting_study; /* a study outside its figures that keeps it undecided, or NULL */
    bool provisional;            /* it rests on one processor, or none */
    bool grounds_gone;  /* it is kept, though it has opted out or earlier nights were over budget */
    size_t alternative; /* another side that has frame pointers and is within budget, or 0 */
    struct interval alternative_interval;
};

/* What decision_of() is to decide. */
struct question {
    const struct findings *findings;
    const struct target_findings *target;
    size_t side;
    bool about_frames;    /* the side must differ from the baseline in frame pointers alone */
    size_t shares;        /* how many decisions share the policy's chance of a wrong one */
    size_t scaled_shares; /* the same for bounds that are scaled for dilution */
    struct processor_view view;
};

/* Sets all but the members that describe a package as a whole. The result owns nothing. */
struct decision decision_of(const struct question *question);
