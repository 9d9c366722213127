#include "harness/run/rounds.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/base/rng.h"
#include "analysis/findings/stopping_rule.h"
#include "harness/builder/relinker.h"
#include "harness/run/preflight.h"

struct rounds {
    struct session *session;
    struct target_record *record;
    struct relinker relinker;
    struct claim claim;
    struct trial *trials;
    struct stopping_rule *rules; /* for each trial */
    size_t count;
    size_t later_workloads; /* in the targets after this one */
    double relink_s;
};

static void rounds_release(struct rounds *rounds)
{
    for (size_t i = 0; i < rounds->count; i++)
        trial_release(&rounds->trials[i]);
    free(rounds->trials);
    free(rounds->rules);
    relinker_release(&rounds->relinker);
    claim_release(&rounds->claim);
}

bool rounds_are_due(void *context, const struct target_record *target)
{
    (void)context;
    for (size_t i = 0; i < target->workload_count && !target->failure; i++)
        if (target->workloads[i].state == WORKLOAD_PENDING ||
            target->workloads[i].state == WORKLOAD_MEASURING)
            return true;
    return false;
}

static bool relink(struct rounds *rounds, uint32_t layout, struct error *err)
{
    double start = interrupt_awake_seconds();
    uint64_t seed = rng_derive(rounds->session->study.plan.seed, rounds->record->name, layout);
    if (!relinker_draw(&rounds->relinker, seed, &rounds->claim.cpus, err))
        return false;
    rounds->relink_s = interrupt_awake_seconds() - start;
    return !rounds->relinker.failed ||
           session_fail_target(rounds->session, rounds->record, rounds->relinker.failure.text, err);
}

static size_t live_count(const struct rounds *rounds)
{
    size_t live = 0;
    for (size_t i = 0; i < rounds->count; i++)
        live += trial_is_live(&rounds->trials[i]);
    return live;
}

static void show_progress(const struct rounds *rounds, size_t index)
{
    const struct stopping_rule *rule = &rounds->rules[index];
    double left = 0, whole = 0;
    for (size_t i = 0; i < rounds->count; i++) {
        double own = trial_is_live(&rounds->trials[i]) ? rounds->rules[i].seconds_left : 0;
        left += own;
        whole += own + rounds->trials[i].record->series.spent_s;
    }
    left = ceil(left + whole / (double)rounds->count * (double)rounds->later_workloads);
    AUTO_FREE char *width = isfinite(rule->half_width_pct)
                                ? xasprintf(", +/-%.2f points", rule->half_width_pct)
                                : xstrdup("");
    const char *label = rounds->trials[index].label;
    if (rule->stop)
        observer_note(rounds->session->observer, "%s: done, %zu pairs%s", label, rule->pairs,
                      width);
    else
        observer_status(rounds->session->observer, "%s: %zu pairs%s; about %.0f:%02.0f left", label,
                        rule->pairs, width, floor(left / 60), fmod(left, 60));
}

/* Divides what is left of the total time among the workloads that have not ended. */
static void share_time(const struct rounds *rounds)
{
    double available_s = 0.98 * session_time_left(rounds->session);
    for (size_t i = 0; i < rounds->count; i++)
        if (trial_is_live(&rounds->trials[i]))
            available_s += rounds->trials[i].record->series.spent_s;
    rounds->session->share_s =
        fmax(available_s / (double)(live_count(rounds) + rounds->later_workloads), 1e-3);
}

/* Ends the trial if its rule is used up, and stores any end. */
static bool review(struct rounds *rounds, size_t index, struct error *err)
{
    struct trial *trial = &rounds->trials[index];
    struct workload_record *record = trial->record;
    if (trial_is_live(trial)) {
        double relink_s =
            record->single_layout
                ? 0
                : rounds->relink_s / (double)(live_count(rounds) * record->pairs_per_layout);
        share_time(rounds);
        struct plan plan = session_plan(rounds->session);
        stopping_rule_update(&rounds->rules[index], &plan, record, trial->round_s + relink_s);
        show_progress(rounds, index);
        const struct stopping_rule *rule = &rounds->rules[index];
        if (rule->stop)
            record->state = WORKLOAD_DONE;
        if (rule->stop && !record->doublings) {
            record->stopped_by = rule->stop;
            record->first_pairs = rule->pairs;
        }
    }
    return trial_is_live(trial) || store_target(&rounds->session->store, rounds->record, err);
}

/* Times a first relink, to learn whether layouts must be reused. */
static bool fix_reuse(struct rounds *rounds, struct trial *trial, struct error *err)
{
    struct workload_record *record = trial->record;
    record->pairs_per_layout = record->single_layout ? 1 : trial->workload->pairs_per_layout;
    if (record->pairs_per_layout)
        return true;
    if (!relink(rounds, DEFAULT_LAYOUT, err))
        return false;
    struct plan plan = session_plan(rounds->session);
    record->pairs_per_layout = stopping_rule_pairs_per_layout(
        &plan, rounds->relink_s, trial->round_s * (double)live_count(rounds));
    return relinker_restore(&rounds->relinker, err);
}

static bool start_trial(struct rounds *rounds, struct trial *trial, struct error *err)
{
    const struct observer *observer = rounds->session->observer;
    struct workload_record *record = trial->record;
    observer_status(observer, "%s: warming up", trial->label);
    share_time(rounds);
    if (!trial_prepare(trial, &rounds->claim.cpus, err) ||
        (trial_is_live(trial) && !trial_prove(trial, err)))
        return false;
    if (record->state == WORKLOAD_PENDING && !trial_choose_schedule(trial, err))
        return false;
    if (record->state == WORKLOAD_PENDING) {
        if (!fix_reuse(rounds, trial, err))
            return false;
        record->state = WORKLOAD_MEASURING;
    }
    if (trial_is_live(trial))
        observer_note(observer, "%s: %s; %s on CPU %s (%s)", trial->label,
                      proof_status_names[record->proof], schedule_names[record->schedule],
                      trial->cpus, record->schedule_reason);
    return store_target(&rounds->session->store, rounds->record, err);
}

static bool wants_default_link(const struct trial *trial)
{
    struct plan plan = session_plan(trial->session);
    return trial_is_live(trial) &&
           (trial->record->single_layout ||
            stopping_rule_wants_default_link(&plan, &trial->record->series));
}

static bool measure_default_link(struct rounds *rounds, size_t index, struct error *err)
{
    struct trial *trial = &rounds->trials[index];
    if (!review(rounds, index, err))
        return false;
    while (wants_default_link(trial))
        if (!trial_measure(trial, DEFAULT_LAYOUT, err) || !review(rounds, index, err))
            return false;
    return true;
}

static bool measure_next_layout(struct rounds *rounds, struct error *err)
{
    uint32_t layout = UINT32_MAX;
    for (size_t i = 0; i < rounds->count; i++)
        if (trial_is_live(&rounds->trials[i]))
            layout = MIN(layout, stopping_rule_next_layout(rounds->trials[i].record));
    if (!relink(rounds, layout, err))
        return false;
    double share_s = rounds->relink_s / (double)live_count(rounds);
    for (size_t i = 0; i < rounds->count && !rounds->record->failure; i++) {
        struct trial *trial = &rounds->trials[i];
        if (trial_is_live(trial))
            trial->record->series.spent_s += share_s;
        while (trial_is_live(trial) && stopping_rule_next_layout(trial->record) == layout)
            if (!trial_measure(trial, layout, err) || !review(rounds, i, err))
                return false;
    }
    return true;
}

bool rounds_run(void *context, const struct target *target, size_t index, const struct side *sides,
                struct error *err)
{
    struct session *session = context;
    struct study *study = &session->study;
    AUTO(rounds) rounds = {.session = session, .record = &study->targets[index]};
    rounds.relinker = relinker_for(sides, study->plan.variants.count);
    for (size_t t = index + 1; t < study->target_count; t++)
        if (rounds_are_due(session, &study->targets[t]))
            rounds.later_workloads += study->targets[t].workload_count;
    rounds.rules = xcalloc(target->workload_count, sizeof(*rounds.rules));
    for (size_t i = 0; i < target->workload_count; i++)
        *ARRAY_PUSH(rounds.trials, rounds.count) = trial_for(session, target, index, i, sides);
    if (!preflight_claim(session, &rounds.claim, target, err))
        return false;
    for (size_t i = 0; i < rounds.count && !rounds.record->failure; i++)
        if (trial_is_live(&rounds.trials[i]) && !start_trial(&rounds, &rounds.trials[i], err))
            return false;
    for (size_t i = 0; i < rounds.count && !rounds.record->failure; i++)
        if (!measure_default_link(&rounds, i, err))
            return false;
    while (rounds_are_due(session, rounds.record))
        if (!measure_next_layout(&rounds, err))
            return false;
    return true;
}
