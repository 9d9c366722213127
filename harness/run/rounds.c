#include "harness/run/rounds.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/base/rng.h"
#include "analysis/base/text.h"
#include "analysis/findings/origin.h"
#include "analysis/findings/stopping_rule.h"
#include "analysis/report/sentences.h"
#include "harness/run/preflight.h"
#include "harness/run/trial.h"

struct rounds {
    struct session *session;
    struct target_record *record;
    struct sides *sides;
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

    claim_release(&rounds->claim);
}

static bool are_due(void *context, const struct target_record *target)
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
    struct session *session = rounds->session;
    double start = session_now(session);
    uint64_t seed = rng_derive(session->study.plan.seed, rounds->record->name, layout);
    struct note *failure = NULL;
    if (!rounds->sides->origin->draw_layout(rounds->sides, seed, &rounds->claim.cpus, &failure,
                                            err)) {
        note_free_at(&failure);
        return false;
    }
    rounds->relink_s = session_now(session) - start;
    return !failure || session_fail_target(session, rounds->record, failure, err);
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
        if (rule->stop && !record->first_pairs) {
            record->stopped_by = rule->stop;
            record->first_pairs = rule->pairs;
        }
    }
    return trial_is_live(trial) || session_store_target(rounds->session, rounds->record, err);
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
    return rounds->sides->origin->restore_layout(rounds->sides, err);
}

static bool start_trial(struct rounds *rounds, struct trial *trial, struct error *err)
{
    const struct observer *observer = rounds->session->observer;
    struct workload_record *record = trial->record;
    observer_status(observer, "%s: warming up", trial->label);
    share_time(rounds);
    if (!trial_prepare(trial, &rounds->claim.cpus, err) ||
        (trial_is_live(trial) && !trial_trace(trial, err)))
        return false;
    if (record->state == WORKLOAD_PENDING &&
        (!trial_choose_schedule(trial, err) || !trial_check_clock(trial, err)))
        return false;
    if (record->state == WORKLOAD_PENDING) {
        if (!fix_reuse(rounds, trial, err))
            return false;
        record->state = WORKLOAD_MEASURING;
    }
    AUTO(proof) proof = proof_of(&rounds->session->study.plan, rounds->record, record);
    AUTO_FREE char *reason = sentence_of(record->schedule_reason);
    if (trial_is_live(trial))
        observer_note(observer, "%s: %s; %s on CPU %s (%s)", trial->label,
                      proof_status_names[proof.status], schedule_names[record->schedule],
                      trial->cpus, text_or_unknown(reason));
    return session_store_target(rounds->session, rounds->record, err);
}

/* Measures the rounds that damage has taken again, each on the layout that it had. */
static bool replace_lost(struct rounds *rounds, struct trial *trial, struct error *err)
{
    const struct series *series = &trial->record->series;
    for (size_t i = 0; i < series->count && trial_is_live(trial) && !rounds->record->failure; i++) {
        uint32_t layout = series->rounds[i].layout;
        if (!series->rounds[i].lost)
            continue;
        if ((layout != DEFAULT_LAYOUT && !relink(rounds, layout, err)) ||
            (!rounds->record->failure && !trial_measure(trial, i, layout, err)) ||
            (layout != DEFAULT_LAYOUT &&
             !rounds->sides->origin->restore_layout(rounds->sides, err)))
            return false;
    }
    return true;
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
        if (!trial_measure(trial, trial->record->series.count, DEFAULT_LAYOUT, err) ||
            !review(rounds, index, err))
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
            if (!trial_measure(trial, trial->record->series.count, layout, err) ||
                !review(rounds, i, err))
                return false;
    }
    return true;
}

static bool measure_target(void *context, struct target_record *record, struct sides *sides,
                           struct error *err)
{
    struct session *session = context;
    const struct study *study = &session->study;
    const struct target *target = sides->target;
    AUTO(rounds) rounds = {.session = session, .record = record, .sides = sides};
    for (const struct target_record *later = record + 1;
         later < study->targets + study->target_count; later++)
        if (are_due(session, later))
            rounds.later_workloads += later->workload_count;
    rounds.rules = xcalloc(target->workload_count, sizeof(*rounds.rules));
    for (size_t i = 0; i < target->workload_count; i++)
        *ARRAY_PUSH(rounds.trials, rounds.count) = trial_for(session, record, sides, i);
    if (!preflight_claim(session, &rounds.claim, target, err))
        return false;
    for (size_t i = 0; i < rounds.count && !rounds.record->failure; i++)
        if (trial_is_live(&rounds.trials[i]) && (!start_trial(&rounds, &rounds.trials[i], err) ||
                                                 !replace_lost(&rounds, &rounds.trials[i], err)))
            return false;
    for (size_t i = 0; i < rounds.count && !rounds.record->failure; i++)
        if (!measure_default_link(&rounds, i, err))
            return false;
    while (are_due(session, rounds.record))
        if (!measure_next_layout(&rounds, err))
            return false;
    return true;
}

struct target_step rounds_step(struct session *session)
{
    return (struct target_step){are_due, measure_target, session};
}
