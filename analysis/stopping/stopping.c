#include "analysis/stopping/stopping.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/check/lost_frames.h"
#include "analysis/stats/sequential.h"

struct stopping stopping_for(const struct study *study, const struct target_record *target)
{
    return (struct stopping){study, target,
                             xcalloc(target->workload_count, sizeof(struct stopping_rule)),
                             .has_goal = goal_applies(&study->plan, target)};
}

/* A workload that has stopped once, and is being extended, has a fixed size instead. */
static bool follows_goal(const struct stopping *stopping, size_t workload)
{
    const struct workload_record *record = &stopping->target->workloads[workload];
    return stopping->has_goal && workload_is_live(record) && !record->first_pairs;
}

bool stopping_check_has_failed(const struct study *study)
{
    for (size_t t = 0; study->plan.change && t < study->target_count; t++)
        for (size_t w = 0; w < study->targets[t].workload_count; w++) {
            const struct workload_record *record = &study->targets[t].workloads[w];
            AUTO(lost_frames) lost = lost_frames_of(&study->targets[t], record);
            if (record->stopped_by == STOP_OVER || lost.certain)
                return true;
        }
    return false;
}

/* What @workload has spent, and what it and all workloads so far have left. One on a single layout
 * takes all its pairs at once, so it must leave the shares of those that have not ended. */
static double pooled_time_limit(const struct stopping *stopping, const struct plan *plan,
                                const struct workload_record *workload)
{
    double limit_s = workload->series.spent_s;
    for (const struct target_record *target = stopping->study->targets; target <= stopping->target;
         target++)
        for (const struct workload_record *own = target->workloads;
             own < target->workloads + target->workload_count; own++)
            if (own == workload || !workload->single_layout || !workload_is_live(own))
                limit_s += plan->time_limit_s - own->series.spent_s;
    return limit_s;
}

static void update_for_change(struct stopping *stopping, const struct plan *plan, size_t workload,
                              double pair_s)
{
    const struct workload_record *record = &stopping->target->workloads[workload];
    struct stopping_rule *rule = &stopping->rules[workload];
    struct plan pooled = *plan;
    pooled.time_limit_s = pooled_time_limit(stopping, plan, record);
    stopping_rule_update(rule, &pooled, record, pair_s);
    if (!rule->stop && !plan->pairs &&
        rule->pairs >= MIN_UNITS_TO_STOP * record->pairs_per_layout &&
        sequential_is_due(rule->pairs, record->pairs_per_layout) &&
        stopping_check_has_failed(stopping->study))
        rule->stop = STOP_MOOT;
}

static bool review_workload(struct stopping *stopping, const struct plan *plan, size_t workload,
                            double pair_s, struct stopping_review *review)
{
    const struct target_record *target = stopping->target;
    struct stopping_rule *rule = &stopping->rules[workload];
    if (!workload_is_live(&target->workloads[workload]) || follows_goal(stopping, workload))
        return false;
    if (plan->change)
        update_for_change(stopping, plan, workload, pair_s);
    else
        stopping_rule_update(rule, plan, &target->workloads[workload], pair_s);
    *review = (struct stopping_review){workload, rule->stop, rule->pairs, rule->half_width_pct, 0};
    for (size_t i = 0; i < target->workload_count; i++)
        if (workload_is_live(&target->workloads[i]))
            review->seconds_left += stopping->rules[i].seconds_left;
    if (plan->change && !stopping_rule_pairs_owed(plan, &target->workloads[workload]))
        review->seconds_left =
            fmin(review->seconds_left,
                 fmax(0, pooled_time_limit(stopping, plan, &target->workloads[workload]) -
                             target->workloads[workload].series.spent_s));
    return true;
}

/* The workloads pool their time limits. */
static bool review_goal(struct stopping *stopping, const struct plan *plan, const double *pair_s,
                        struct stopping_review *review)
{
    struct goal_state *goal = &stopping->goal;
    stopping->has_goal = goal_applies(plan, stopping->target);
    if (!stopping->has_goal)
        return false;
    AUTO(numbers) unit_s = {0};
    double left_s = 0;
    size_t pairs = 0, fewest_units = SIZE_MAX, most_units = 0;
    for (size_t i = 0; i < stopping->target->workload_count; i++) {
        const struct workload_record *record = &stopping->target->workloads[i];
        if (!follows_goal(stopping, i))
            continue;
        *numbers_slot(&unit_s, i) = pair_s[i] * (double)record->pairs_per_layout;
        left_s += plan->time_limit_s - record->series.spent_s;
        size_t own = series_count(&record->series, true);
        pairs += own;
        fewest_units = MIN(fewest_units, own / record->pairs_per_layout);
        most_units = MAX(most_units, own / record->pairs_per_layout);
    }
    /* The goal gives every workload its first units, and only some of them more. */
    double owed = fmax((double)plan->least_units - (double)most_units,
                       (double)MIN(plan->least_units, MIN_UNITS_TO_STOP) - (double)fewest_units);
    if (owed > 0)
        left_s = fmax(left_s, owed * numbers_sum(&unit_s));
    bool out_of_time = left_s < numbers_sum(&unit_s) / 2;
    if (out_of_time || goal_is_due(goal, stopping->last_layout))
        goal_update(goal, stopping->study, stopping->target, &unit_s, stopping->last_layout);
    *review = (struct stopping_review){
        ALL_WORKLOADS, !goal->stop && out_of_time ? STOP_TIME : goal->stop, pairs,
        goal->layouts ? goal->half_width_pct : INFINITY, fmin(left_s, goal->seconds_left)};
    return true;
}

bool stopping_review(struct stopping *stopping, const struct plan *plan, size_t workload,
                     const double *pair_s, struct stopping_review *review)
{
    return workload == ALL_WORKLOADS
               ? review_goal(stopping, plan, pair_s, review)
               : review_workload(stopping, plan, workload, pair_s[workload], review);
}

bool stopping_ends(const struct stopping *stopping, const struct stopping_review *review,
                   size_t workload)
{
    return review->stop && (review->workload == ALL_WORKLOADS ? follows_goal(stopping, workload)
                                                              : review->workload == workload);
}

/* Workloads that share their time or their goal must not get far ahead of each other, and a goal is
 * reviewed only between batches. */
uint32_t stopping_batch_size(const struct stopping *stopping, const struct plan *plan,
                             uint32_t lanes, double round_s)
{
    enum { MOST_FOR_EACH_LANE = 32, MOST_LAYOUTS = 1024, GROWTH_DIVISOR = 8 };
    uint32_t each = MAX(MIN(MOST_FOR_EACH_LANE, MOST_LAYOUTS / lanes), 1);
    if (!stopping->has_goal && !plan->change)
        return lanes * each;
    each = MAX(MIN(each, stopping->last_layout / GROWTH_DIVISOR / lanes), 1);
    double left_s = 0, owed = 1;
    for (size_t i = 0; i < stopping->target->workload_count; i++) {
        const struct workload_record *record = &stopping->target->workloads[i];
        if (!workload_is_live(record))
            continue;
        left_s += plan->time_limit_s - record->series.spent_s;
        owed = fmax(owed, (double)stopping_rule_pairs_owed(plan, record) /
                              (double)record->pairs_per_layout);
    }
    double affordable = left_s / round_s;
    return affordable < lanes * each ? (uint32_t)fmin(ceil(fmax(affordable, owed)), lanes * each)
                                     : lanes * each;
}

/* Under a goal, a workload that has skipped layouts does not catch up on them. */
struct layout_batch stopping_next_batch(struct stopping *stopping, uint32_t count)
{
    struct layout_batch batch = {stopping->has_goal ? 0 : UINT32_MAX, count};
    for (size_t i = 0; i < stopping->target->workload_count; i++) {
        if (!workload_is_live(&stopping->target->workloads[i]))
            continue;
        uint32_t next = stopping_rule_next_layout(&stopping->target->workloads[i]);
        batch.first = stopping->has_goal ? MAX(batch.first, next) : MIN(batch.first, next);
    }
    stopping->last_layout = batch.first + count - 1;
    return batch;
}

bool stopping_wants(const struct stopping *stopping, size_t workload)
{
    const struct workload_record *record = &stopping->target->workloads[workload];
    return workload_is_live(record) && stopping_rule_next_layout(record) <= stopping->last_layout &&
           (!follows_goal(stopping, workload) ||
            goal_wants(&stopping->goal, stopping->target, workload, stopping->last_layout));
}

size_t stopping_pairs_left(const struct stopping *stopping, size_t workload,
                           struct layout_batch batch)
{
    const struct workload_record *record = &stopping->target->workloads[workload];
    bool drawn = batch.first != DEFAULT_LAYOUT;
    if (!workload_is_live(record) || drawn == (record->single_layout != NULL))
        return 0;
    size_t most = stopping->rules[workload].most_pairs, done = series_count(&record->series, drawn),
           left = most ? most - done : SIZE_MAX;
    if (!drawn)
        return left;
    size_t each = record->pairs_per_layout, end = batch.first + batch.count,
           next = MAX(stopping_rule_next_layout(record), batch.first);
    return next < end ? MIN(left, (end - next) * each - done % each) : 0;
}

void stopping_release(struct stopping *stopping)
{
    free(stopping->rules);
    goal_state_release(&stopping->goal);
}
