/* Keep or opt out, for one package by one set of figures. */
#pragma once

#include "analysis/decide/budgets.h"
#include "analysis/decide/combined.h"
#include "analysis/findings/findings.h"

/* What would settle a package that is undecided. */
enum remedy { REMEDY_NONE, REMEDY_PAIRS, REMEDY_MACHINE };

/* It points into the findings and the policy. */
struct decision {
    const struct target_findings *target;
    const char *processor; /* whose figures these are; NULL if they are several's together */
    size_t replicates;     /* of its mean: on one processor, or for a package as a whole on all */
    enum decision_kind kind;
    const char *reason;   /* a code, as exact as the findings allow */
    const char *obstacle; /* the code of why no number of pairs would decide it, or NULL */
    struct exception terms;
    bool opted_out;
    const struct mean *mean;               /* NULL if nothing was measured */
    const struct workload_findings *worst; /* the one that comes closest to deciding against it */
    double confidence_pct;                 /* of these two: */
    struct interval overall;
    struct interval worst_interval;
    enum decision_kind overall_kind; /* what each of them says by itself */
    enum decision_kind worst_kind;
    bool is_silent; /* its processor has only some workloads, and those raise no objection */
    enum remedy remedy;
    const char *wanted; /* the processor on which to measure; NULL if any new one will do */
    uint64_t extend;    /* the factor of its first pairs that would settle it; 0 if none would */
    double extend_s;

    /* Of a package as a whole: */
    enum combine rule;
    struct decision *processors; /* each one's own */
    size_t processor_count;
    const char *dissenter; /* the study that keeps it undecided from outside its figures, or NULL */
    bool provisional;      /* it rests on one processor, or none */
    bool grounds_gone; /* it keeps them, but has opted out, or earlier nights were over budget */
    size_t way_out;    /* another side that keeps frame pointers within budget, or 0 */
    struct interval way_out_interval;
};

struct question {
    const struct findings *findings;
    const struct target_findings *target;
    size_t side;
    bool about_frames; /* the side must differ from the baseline in those alone */
    size_t shares;     /* of the chance of a wrong decision */
    struct processor_view view;
};

struct decision decision_of(const struct question *question);
