#include "harness/measure/pairs.h"

#include <stdlib.h>
#include <sys/param.h>

#include "analysis/base/rng.h"
#include "analysis/base/text.h"
#include "analysis/proof/origin.h"
#include "analysis/study/codes.h"
#include "analysis/wording/sentences.h"
#include "harness/measure/trials.h"
#include "harness/process/interrupt.h"
#include "harness/session/preflight.h"

struct pairs {
    struct session *session;
    struct target_record *record;
    struct sides *sides;
    struct claim claim;
    struct lanes lanes;
    struct trials trials;
};

/* Layouts that are made together, or with a @first of 0 the default link. */
struct wave {
    uint32_t first, count;
};

static void pairs_release(struct pairs *pairs)
{
    lanes_release(&pairs->lanes);
    trials_release(&pairs->trials);
    claim_release(&pairs->claim);
}

static bool are_due(void *context, const struct target_record *target)
{
    (void)context;
    return trials_are_due(target);
}

static bool relink(struct pairs *pairs, struct wave wave, struct error *err)
{
    struct session *session = pairs->session;
    const struct origin *origin = pairs->sides->origin;
    double start = session_now(session);
    for (size_t i = 0; origin->retire && i < pairs->trials.count; i++)
        if (!trial_is_live(&pairs->trials.items[i]))
            origin->retire(pairs->sides, i);
    AUTO_FREE uint64_t *seeds = xcalloc(wave.count, sizeof(*seeds));
    for (uint32_t i = 0; i < wave.count; i++)
        seeds[i] = rng_derive(session->study.plan.seed, pairs->record->name, wave.first + i);
    struct note *failure = NULL;
    if (!origin->draw_layouts(pairs->sides, seeds, wave.count, &pairs->claim.cpus, &failure, err))
        return false;
    pairs->trials.layout_s = (session_now(session) - start) / wave.count;
    return !failure || session_fail_target(session, pairs->record, failure, err);
}

/* Times a first relink, to learn whether layouts must be reused. */
static bool fix_reuse(struct pairs *pairs, struct trial *trial, struct error *err)
{
    struct workload_record *record = trial->record;
    record->pairs_per_layout = record->single_layout ? 1 : trial->workload->pairs_per_layout;
    if (record->pairs_per_layout)
        return true;
    if (!relink(pairs, (struct wave){DEFAULT_LAYOUT, 1}, err))
        return false;
    struct plan plan = session_plan(pairs->session);
    record->pairs_per_layout = stopping_rule_pairs_per_layout(
        &plan, pairs->trials.layout_s, trial->pair_s * (double)trials_live_count(&pairs->trials));
    return pairs->sides->origin->restore_layout(pairs->sides, err);
}

static bool start_trial(struct pairs *pairs, struct trial *trial, struct error *err)
{
    const struct observer *observer = pairs->session->observer;
    struct workload_record *record = trial->record;
    observer_status(observer, "%s: warming up", trial->label);
    trials_share_time(&pairs->trials);
    if (!trial_prepare(trial, &pairs->claim.cpus, err) ||
        (trial_is_live(trial) && !trial_trace(trial, err)))
        return false;
    if (record->state == WORKLOAD_PENDING &&
        (!trial_choose_schedule(trial, err) || !trial_check_clock(trial, err)))
        return false;
    if (record->state == WORKLOAD_PENDING) {
        if (!fix_reuse(pairs, trial, err))
            return false;
        record->state = WORKLOAD_MEASURING;
    }
    AUTO(proof) proof = proof_of(&pairs->session->study.plan, pairs->record, record);
    AUTO_FREE char *reason = sentence_of(record->schedule_reason);
    if (trial_is_live(trial))
        observer_note(observer, "%s: %s; %s on CPU %s (%s)", trial->label,
                      proof_status_names[proof.status], schedule_names[record->schedule],
                      trial->cpus, text_or_unknown(reason));
    return session_store_target(pairs->session, pairs->record, err);
}

/* Measures the pairs that damage has taken again, each on the layout that it had. */
static bool replace_lost(struct pairs *pairs, struct trial *trial, struct error *err)
{
    struct series *series = &trial->record->series;
    for (size_t i = 0; i < series->count && trial_is_live(trial); i++) {
        struct trial_pair pair = trial_sample(trial->record->turn_us, i);
        uint32_t layout = pair.pair.layout = series->pairs[i].layout;
        if (!series->pairs[i].lost)
            continue;
        if (layout != DEFAULT_LAYOUT && !relink(pairs, (struct wave){layout, 1}, err))
            return false;
        if (pairs->record->failure)
            break;
        bool ok = trial_take_samples(trial, &pair, 1, err);
        series->spent_s += trial->pair_s;
        ok = ok && trial_keep_sample(trial, &pair, err);
        reply_release(&pair.reply);
        if (!ok ||
            (layout != DEFAULT_LAYOUT && !pairs->sides->origin->restore_layout(pairs->sides, err)))
            return false;
    }
    return true;
}

static bool start_lanes(struct pairs *pairs, struct error *err)
{
    struct session *session = pairs->session;
    struct trials *trials = &pairs->trials;
    size_t count = 1;
    for (size_t i = 0; i < trials->count; i++) {
        size_t own = trial_plan_lanes(&trials->items[i]);
        count = MAX(count, own);
    }
    double start = session_now(session);
    AUTO_NOTE struct note *failure = NULL;
    struct error why;
    if (count > 1 && !lanes_open(&pairs->lanes, count, session->platform, pairs->sides,
                                 &pairs->claim.cpus, &why))
        failure = session_redact_note(session, NOTE(CODE_LANES_FAILED, "message", why.text));
    double share_s = (session_now(session) - start) / (double)trials_live_count(trials);
    for (struct trial *trial = trials->items; trial < trials->items + trials->count; trial++) {
        if (!trial_is_live(trial))
            continue;
        trial->record->series.spent_s += share_s;
        if (!interrupt_check(err) || !trial_choose_lanes(trial, &pairs->lanes, failure, err))
            return false;
        AUTO_FREE char *reason = sentence_of(trial->record->lanes_reason);
        if (reason)
            observer_note(session->observer, "%s: %zu %s (%s)", trial->label, trial->width,
                          trial->width > 1 ? "lanes" : "lane", reason);
    }
    return session_store_target(session, pairs->record, err);
}

/* How many more pairs trial number @index should get on the layouts of @wave. */
static size_t pairs_left(const struct pairs *pairs, size_t index, struct wave wave)
{
    const struct trial *trial = &pairs->trials.items[index];
    const struct workload_record *record = trial->record;
    struct plan plan = session_plan(pairs->session);
    if (!trial_is_live(trial))
        return 0;
    if (!wave.first && !record->single_layout)
        return stopping_rule_default_link_pairs(&plan, &record->series);
    size_t most = pairs->trials.rules[index].most_pairs,
           done = series_count(&record->series, wave.first), each = record->pairs_per_layout,
           left = most ? most - done : SIZE_MAX, next = stopping_rule_next_layout(record);
    next = MAX(next, wave.first);
    if (!wave.first)
        return left;
    return next < wave.first + wave.count
               ? MIN(left, (wave.first + wave.count - next) * each - done % each)
               : 0;
}

/* Pairs that ran in other lanes beside the last one are dropped unseen, so a series ends where it
 * would in one lane. */
static bool keep(struct pairs *pairs, size_t index, struct wave wave, struct trial_pair *taken,
                 size_t count, struct error *err)
{
    for (size_t i = 0; i < count && pairs_left(pairs, index, wave); i++)
        if (!trial_keep_sample(&pairs->trials.items[index], &taken[i], err) ||
            !trials_review(&pairs->trials, index, err))
            return false;
    return true;
}

static bool measure_together(struct pairs *pairs, size_t index, struct wave wave, size_t count,
                             struct error *err)
{
    struct trial *trial = &pairs->trials.items[index];
    struct workload_record *record = trial->record;
    size_t each = record->pairs_per_layout, begun = series_count(&record->series, true) % each;
    uint32_t next = stopping_rule_next_layout(record);
    AUTO_FREE struct trial_pair *taken = xcalloc(count, sizeof(*taken));
    for (size_t i = 0; i < count; i++) {
        taken[i] = trial_sample(record->turn_us, record->series.count + i);
        if (!wave.first)
            continue;
        taken[i].pair.layout = MAX(next, wave.first) + (uint32_t)((begun + i) / each);
        taken[i].spec.draw = taken[i].pair.layout - wave.first;
    }
    bool ok = trial_take_samples(trial, taken, count, err);
    record->series.spent_s += trial->pair_s * (double)count;
    ok = ok && keep(pairs, index, wave, taken, count, err);
    for (size_t i = 0; i < count; i++)
        reply_release(&taken[i].reply);
    return ok;
}

static bool measure_wave(struct pairs *pairs, size_t index, struct wave wave, struct error *err)
{
    size_t width = pairs->trials.items[index].width;
    for (size_t left; (left = pairs_left(pairs, index, wave));)
        if (!measure_together(pairs, index, wave, MIN(left, width), err))
            return false;
    return true;
}

static bool measure_default_link(struct pairs *pairs, size_t index, struct error *err)
{
    struct trial *trial = &pairs->trials.items[index];
    const struct wave wave = {DEFAULT_LAYOUT, 1};
    bool ok = trials_review(&pairs->trials, index, err) &&
              keep(pairs, index, wave, trial->early, trial->early_count, err);
    trial_drop_early(trial, 0);
    return ok && measure_wave(pairs, index, wave, err);
}

/* Under a goal, a workload that has skipped layouts does not catch up on them. */
static struct wave next_wave(const struct trials *trials)
{
    struct wave wave = {trials->has_goal ? 0 : UINT32_MAX, 1};
    for (size_t i = 0; i < trials->count; i++) {
        const struct trial *trial = &trials->items[i];
        if (!trial_is_live(trial))
            continue;
        uint32_t next = stopping_rule_next_layout(trial->record);
        wave.first = trials->has_goal ? MAX(wave.first, next) : MIN(wave.first, next);
        wave.count = MAX(wave.count, (uint32_t)trial->width);
    }
    return wave;
}

/* All lanes link, and then all lanes run one workload, so no link disturbs a pair. */
static bool measure_next_layouts(struct pairs *pairs, struct error *err)
{
    struct trials *trials = &pairs->trials;
    struct wave wave = next_wave(trials);
    uint32_t last = wave.first + wave.count - 1;
    AUTO(numbers) wanting = {0};
    for (size_t i = 0; i < trials->count; i++)
        if (trials_want(trials, i, last))
            numbers_add(&wanting, (double)i);
    if (!relink(pairs, wave, err))
        return false;
    for (size_t i = 0; i < wanting.count && !pairs->record->failure; i++) {
        size_t index = (size_t)wanting.items[i];
        trials->items[index].record->series.spent_s +=
            trials->layout_s * wave.count / (double)wanting.count;
        if (!measure_wave(pairs, index, wave, err))
            return false;
    }
    return pairs->record->failure || trials_review_goal(trials, last, err);
}

static bool measure_target(void *context, struct target_record *record, struct sides *sides,
                           struct error *err)
{
    struct session *session = context;
    const struct plan *plan = &session->study.plan;
    AUTO(pairs) pairs = {session, record, sides, .trials = trials_for(session, record, sides)};
    struct trials *trials = &pairs.trials;
    if (!preflight_claim(session, &pairs.claim, sides->target,
                         plan->auto_lanes ? CPU_SETSIZE : plan->lanes, err))
        return false;
    for (struct trial *trial = trials->items; trial < trials->items + trials->count; trial++)
        if (trial_is_live(trial) && !record->failure &&
            (!start_trial(&pairs, trial, err) || !replace_lost(&pairs, trial, err)))
            return false;
    if (!trials_are_due(record))
        return session_store_target(session, record, err);
    if (!start_lanes(&pairs, err) || !trials_review_goal(trials, 0, err))
        return false;
    for (size_t i = 0; i < trials->count; i++)
        if (!measure_default_link(&pairs, i, err))
            return false;
    while (trials_are_due(record))
        if (!measure_next_layouts(&pairs, err))
            return false;
    return true;
}

struct target_step pairs_step(struct session *session)
{
    return (struct target_step){are_due, measure_target, session};
}
