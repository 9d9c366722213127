/* Keep or opt out, for each package: on each processor, and over all of its architecture. */
#pragma once

#include "analysis/decide/decision.h"

struct decisions {
    const struct findings *findings;
    const struct policy *policy;
    double zone_pct;
    size_t side;            /* that is judged */
    struct decision *items; /* in the study's order */
    size_t count;
    size_t tally[DECISION_KINDS];
    size_t provisional;
    bool any_time; /* some bounds hold however often they were looked at */
    bool several;  /* some package has more than one processor */
};

struct decisions decisions_of(const struct findings *findings, const struct policy *policy);
/* Copies of the items, opt-outs first and then by falling overhead. */
struct decision *decisions_ranked(const struct decisions *decisions);
/* That of one @processor, or NULL. */
const struct decision *decision_on(const struct decision *whole, const char *processor);
void decisions_release(struct decisions *decisions);
