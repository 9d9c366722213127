#include "harness/measure/trials.h"

#include <math.h>
#include <stdlib.h>

struct trials trials_for(struct session *session, struct target_record *record, struct sides *sides)
{
    const struct study *study = &session->study;
    struct trials trials = {session, record,
                            .rules = xcalloc(record->workload_count, sizeof(*trials.rules))};
    for (const struct target_record *later = record + 1;
         later < study->targets + study->target_count; later++)
        if (trials_are_due(later))
            trials.later_workloads += later->workload_count;
    for (size_t i = 0; i < record->workload_count; i++) {
        struct trial trial = trial_for(session, record, sides, i);
        *ARRAY_PUSH(trials.items, trials.count) = trial;
    }
    return trials;
}

bool trials_are_due(const struct target_record *target)
{
    for (size_t i = 0; i < target->workload_count && !target->failure; i++)
        if (target->workloads[i].state == WORKLOAD_PENDING ||
            target->workloads[i].state == WORKLOAD_MEASURING)
            return true;
    return false;
}

size_t trials_live_count(const struct trials *trials)
{
    size_t live = 0;
    for (size_t i = 0; i < trials->count; i++)
        live += trial_is_live(&trials->items[i]);
    return live;
}

void trials_share_time(const struct trials *trials)
{
    double available_s = 0.98 * session_time_left(trials->session);
    for (size_t i = 0; i < trials->count; i++)
        if (trial_is_live(&trials->items[i]))
            available_s += trials->items[i].record->series.spent_s;
    trials->session->share_s =
        fmax(available_s / (double)(trials_live_count(trials) + trials->later_workloads), 1e-3);
}

static bool follows_goal(const struct trials *trials, size_t index)
{
    const struct trial *trial = &trials->items[index];
    return trials->has_goal && trial_is_live(trial) && !trial->record->first_pairs;
}

/* With its share of a layout. */
static double pair_seconds(const struct trials *trials, const struct trial *trial)
{
    const struct workload_record *record = trial->record;
    return trial->pair_s + (record->single_layout
                                ? 0
                                : trials->layout_s / (double)(trials_live_count(trials) *
                                                              record->pairs_per_layout));
}

/* @left_s is this target's. */
static void show(const struct trials *trials, const char *label, size_t pairs,
                 double half_width_pct, bool done, double left_s)
{
    double whole_s = left_s;
    for (size_t i = 0; i < trials->count; i++)
        whole_s += trials->items[i].record->series.spent_s;
    left_s = ceil(left_s + whole_s / (double)trials->count * (double)trials->later_workloads);
    AUTO_FREE char *width =
        isfinite(half_width_pct) ? xasprintf(", +/-%.2f points", half_width_pct) : xstrdup("");
    const struct observer *observer = trials->session->observer;
    if (done)
        observer_note(observer, "%s: done, %zu pairs%s", label, pairs, width);
    else
        observer_status(observer, "%s: %zu pairs%s; about %.0f:%02.0f left", label, pairs, width,
                        floor(left_s / 60), fmod(left_s, 60));
}

static void end_trial(struct trial *trial, enum stop_reason reason)
{
    struct workload_record *record = trial->record;
    trial_judge_work(trial, true);
    record->state = WORKLOAD_DONE;
    if (record->first_pairs)
        return;
    record->stopped_by = reason;
    record->first_pairs = series_count(&record->series, !record->single_layout);
}

bool trials_review(struct trials *trials, size_t index, struct error *err)
{
    struct trial *trial = &trials->items[index];
    struct stopping_rule *rule = &trials->rules[index];
    if (trial_is_live(trial) && !follows_goal(trials, index)) {
        trials_share_time(trials);
        struct plan plan = session_plan(trials->session);
        stopping_rule_update(rule, &plan, trial->record, pair_seconds(trials, trial));
        double left_s = 0;
        for (size_t i = 0; i < trials->count; i++)
            left_s += trial_is_live(&trials->items[i]) ? trials->rules[i].seconds_left : 0;
        show(trials, trial->label, rule->pairs, rule->half_width_pct, rule->stop, left_s);
        if (rule->stop)
            end_trial(trial, rule->stop);
    }
    return trial_is_live(trial) || session_store_target(trials->session, trials->record, err);
}

/* The workloads pool their time limits. */
bool trials_review_goal(struct trials *trials, uint32_t last, struct error *err)
{
    struct session *session = trials->session;
    trials->has_goal = goal_applies(&session->study.plan, trials->record);
    if (!trials->has_goal || !last)
        return true;
    trials_share_time(trials);
    AUTO(numbers) unit_s = {0};
    double left_s = 0;
    size_t pairs = 0;
    for (size_t i = 0; i < trials->count; i++) {
        const struct workload_record *record = trials->items[i].record;
        if (!follows_goal(trials, i))
            continue;
        *numbers_slot(&unit_s, i) =
            pair_seconds(trials, &trials->items[i]) * (double)record->pairs_per_layout;
        left_s += session_plan(session).time_limit_s - record->series.spent_s;
        pairs += series_count(&record->series, true);
    }
    bool out_of_time = left_s < numbers_sum(&unit_s) / 2;
    if (out_of_time || goal_is_due(&trials->goal, last))
        goal_update(&trials->goal, &session->study, trials->record, &unit_s, last);
    enum stop_reason stop = trials->goal.stop ? trials->goal.stop
                            : out_of_time     ? STOP_TIME
                                              : STOP_NONE;
    show(trials, trials->record->name, pairs,
         trials->goal.layouts ? trials->goal.half_width_pct : INFINITY, stop,
         fmin(left_s, trials->goal.seconds_left));
    for (size_t i = 0; stop && i < trials->count; i++)
        if (follows_goal(trials, i))
            end_trial(&trials->items[i], stop);
    return !stop || session_store_target(session, trials->record, err);
}

bool trials_want(const struct trials *trials, size_t index, uint32_t last)
{
    const struct trial *trial = &trials->items[index];
    return trial_is_live(trial) && stopping_rule_next_layout(trial->record) <= last &&
           (!follows_goal(trials, index) || goal_wants(&trials->goal, trials->record, index, last));
}

void trials_release(struct trials *trials)
{
    for (size_t i = 0; i < trials->count; i++)
        trial_release(&trials->items[i]);
    free(trials->items);
    free(trials->rules);
    goal_state_release(&trials->goal);
}
