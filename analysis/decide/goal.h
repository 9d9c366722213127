/* For a plan that asks about packages: whether a target's answer is known, and which of its
 * workloads would bring it nearer. docs/method.md gives the rules.
 *
 * Every workload runs on the first 16 layouts, and on at least an eighth of the rest. For a
 * decision, time goes to the open tests: to the quickest that leans over its budget, since one is
 * enough to opt out, or else to each as much as would settle it. */
#pragma once

#include "analysis/base/numbers.h"
#include "analysis/study/study.h"

struct goal_state {
    enum stop_reason stop; /* STOP_NONE: go on */
    double half_width_pct; /* of the mean; infinite if unknown */
    struct numbers shares; /* for each workload: the share of the layouts that it should run on */
    double seconds_left;   /* a forecast */
    uint32_t layouts;      /* that had been measured at the last update */
};

/* If not, each of its workloads goes by its own stopping rule. */
bool goal_applies(const struct plan *plan, const struct target_record *target);
/* Whether to update it after so many @layouts: as often as a workload's own width is judged. */
bool goal_is_due(const struct goal_state *state, uint32_t layouts);
/* @unit_s has, for each workload, the time that it takes on one more layout. */
void goal_update(struct goal_state *state, const struct study *study,
                 const struct target_record *target, const struct numbers *unit_s,
                 uint32_t layouts);
/* Whether workload number @index should run on the layouts up to @last. */
bool goal_wants(const struct goal_state *state, const struct target_record *target, size_t index,
                uint32_t last);
/* Adds a sentence for each target that ended although its goal was not reached. */
void goal_verify(struct strlist *problems, const struct study *study);
void goal_state_release(struct goal_state *state);
