/* Decides which pairs a target gets next, and when its workloads have had enough. Measuring asks
 * only here. A workload ends by its own rule (stopping_rule.h), unless the plan has a goal for the
 * whole package (goal.h): then the target's workloads share their time and end together. Under
 * `fpab check`, each ends by its own rule, but may use the time that the others have left. */
#pragma once

#include "analysis/stopping/goal.h"
#include "analysis/stopping/stopping_rule.h"

#define ALL_WORKLOADS SIZE_MAX

/* Layouts that are made together. A @first of DEFAULT_LAYOUT stands for the default link. */
struct layout_batch {
    uint32_t first, count;
};

struct stopping {
    const struct study *study;
    const struct target_record *target;
    struct stopping_rule *rules; /* one for each workload */
    bool has_goal;
    struct goal_state goal;
    uint32_t last_layout; /* of the current batch */
};

/* How far a workload has come, or all workloads that follow the goal. */
struct stopping_review {
    size_t workload;       /* or ALL_WORKLOADS */
    enum stop_reason stop; /* STOP_NONE: go on */
    size_t pairs;
    double half_width_pct; /* infinite if unknown */
    double seconds_left;   /* a forecast for the whole target */
};

/* Whether @workload has not ended yet. */
static inline bool workload_is_live(const struct workload_record *workload)
{
    return workload->state == WORKLOAD_PENDING || workload->state == WORKLOAD_MEASURING;
}

/* Whether @study checks a change, and that has failed whatever more pairs would show. */
bool stopping_check_has_failed(const struct study *study);

/* Call it once every workload of @target has been probed. */
struct stopping stopping_for(const struct study *study, const struct target_record *target);
/* Tells whether measuring may end. Call it for a @workload before its first pair and after each
 * one, and with ALL_WORKLOADS after each batch of layouts. @plan is the study's, with the time
 * limit that holds now. @pair_s has the seconds that one more pair of each workload would take.
 *
 * False is no failure, but leaves @review unset. It means that the workload has ended or follows
 * the package's goal, or for ALL_WORKLOADS that no goal applies. */
bool stopping_review(struct stopping *stopping, const struct plan *plan, size_t workload,
                     const double *pair_s, struct stopping_review *review);
/* Whether the @review ends @workload. The caller records that. */
bool stopping_ends(const struct stopping *stopping, const struct stopping_review *review,
                   size_t workload);
/* Returns how many layouts the next batch should have if they cost nothing to make. That is a
 * multiple of the @lanes, unless the time is nearly up. One layout takes all workloads together
 * @round_s. */
uint32_t stopping_batch_size(const struct stopping *stopping, const struct plan *plan,
                             uint32_t lanes, double round_s);
/* Starts the next batch, of @count layouts. */
struct layout_batch stopping_next_batch(struct stopping *stopping, uint32_t count);
/* Whether @workload should run on the current batch. */
bool stopping_wants(const struct stopping *stopping, size_t workload);
/* How many more pairs @workload may get on the layouts of @batch. */
size_t stopping_pairs_left(const struct stopping *stopping, size_t workload,
                           struct layout_batch batch);
void stopping_release(struct stopping *stopping);
