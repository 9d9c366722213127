/* A plan's goal is a question about a whole package: a decision (--until-decided), or its mean to a
 * precision (--precision-of packages). This tells whether a target has reached the goal, and which
 * of its workloads would bring it nearer. docs/method.md gives the rules.
 *
 * Every workload runs on the first 16 layouts, and on at least an eighth of the rest. For a
 * decision, each workload and their mean are tested against a budget. If any estimate is over its
 * budget, the time goes to the test that is quickest to settle, since one is enough to opt out.
 * Otherwise each test gets as much time as would settle it. A diluted package goes on until it is
 * kept by its scaled bounds, or until it is clear that it cannot be. */
#pragma once

#include "analysis/base/numbers.h"
#include "analysis/study/study.h"

struct goal_state {
    enum stop_reason stop; /* STOP_NONE: go on */
    double half_width_pct; /* of the mean; infinite if unknown */
    struct numbers shares; /* for each workload: the share of the layouts that it should run on */
    double seconds_left;   /* a forecast */
    uint32_t layouts;      /* that had been measured at the last update */
    bool unscaled;         /* the caller sets this to have dilution ignored */
};

/* Whether @target follows the plan's goal. If not, each workload goes by its own stopping rule. */
bool goal_applies(const struct plan *plan, const struct target_record *target);
/* Whether @state should be updated after this many @layouts. Late in a long series that is rare. */
bool goal_is_due(const struct goal_state *state, uint32_t layouts);
/* Judges the samples so far. @unit_s has, for each workload, the time that it takes on one more
 * layout. */
void goal_update(struct goal_state *state, const struct study *study,
                 const struct target_record *target, const struct numbers *unit_s,
                 uint32_t layouts);
/* Whether workload number @index should run on the layouts up to @last. */
bool goal_wants(const struct goal_state *state, const struct target_record *target, size_t index,
                uint32_t last);
/* Adds a sentence for each target that ended although its goal was not reached. */
void goal_verify(struct strlist *problems, const struct study *study);
void goal_state_release(struct goal_state *state);
