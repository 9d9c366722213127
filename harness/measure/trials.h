/* The trials of one target: how they share the time, when they end, and how far they are. */
#pragma once

#include "analysis/decide/goal.h"
#include "analysis/stopping/stopping_rule.h"
#include "harness/pair/trial.h"

struct trials {
    struct session *session;
    struct target_record *record;
    struct trial *items;
    struct stopping_rule *rules; /* for each of them */
    size_t count;
    size_t later_workloads; /* in the targets after this one */
    double layout_s;        /* what it takes to make one */
    bool has_goal;          /* as of the last call that reviews it */
    struct goal_state goal;
};

struct trials trials_for(struct session *session, struct target_record *record,
                         struct sides *sides);
/* Whether @target has workloads that have not ended. */
bool trials_are_due(const struct target_record *target);
size_t trials_live_count(const struct trials *trials);
/* Divides what is left of the total time among the workloads that have not ended. */
void trials_share_time(const struct trials *trials);
/* Ends trial number @index if its own rule is used up, and stores any end. */
bool trials_review(struct trials *trials, size_t index, struct error *err);
/* The same for all that end together, when the layouts up to @last have been measured. */
bool trials_review_goal(struct trials *trials, uint32_t last, struct error *err);
/* Whether trial number @index should run on the layouts up to @last. */
bool trials_want(const struct trials *trials, size_t index, uint32_t last);
void trials_release(struct trials *trials);
