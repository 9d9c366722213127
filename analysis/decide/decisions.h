/* Keep or opt out, for each package of a study. */
#pragma once

#include "analysis/decide/budgets.h"
#include "analysis/findings/findings.h"
#include "analysis/study/policy.h"

/* It points into the findings and the policy. */
struct decision {
    const struct target_findings *target;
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
    uint64_t extend; /* the factor of its first pairs that would settle it; 0 if none would */
    double extend_s;
    size_t way_out; /* another side that keeps frame pointers within budget, or 0 */
    struct interval way_out_interval;
};

struct decisions {
    const struct findings *findings;
    const struct policy *policy;
    double zone_pct;
    size_t side;            /* that is judged */
    struct decision *items; /* in the study's order */
    size_t count;
    size_t tally[DECISION_KINDS];
};

struct decisions decisions_of(const struct findings *findings, const struct policy *policy);
/* Copies of the items, opt-outs first and then by falling overhead. */
struct decision *decisions_ranked(const struct decisions *decisions);
void decisions_release(struct decisions *decisions);
