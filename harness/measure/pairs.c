#include "harness/measure/pairs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/check/suspects.h"
#include "analysis/proof/proof.h"
#include "analysis/stopping/stopping.h"
#include "analysis/study/codes.h"
#include "analysis/wording/sentences.h"
#include "harness/measure/give_way.h"
#include "harness/pair/queue.h"
#include "harness/pair/save.h"
#include "harness/process/interrupt.h"
#include "harness/process/phase_clock.h"
#include "harness/session/preflight.h"

/* One target while it is being measured. */
struct measurer {
    struct session *session;
    struct target_record *record;
    struct sides *sides;
    struct stages *workloads;
    size_t count;
    size_t later_workloads; /* in the targets after this one */
    struct claim claim;
    struct lanes lanes;
    struct stopping stopping;
    struct drawn_layouts layouts;
};

static void measurer_release(struct measurer *measurer)
{
    lanes_release(&measurer->lanes);
    for (size_t i = 0; i < measurer->count; i++)
        stages_release(&measurer->workloads[i]);
    free(measurer->workloads);
    stopping_release(&measurer->stopping);
    claim_release(&measurer->claim);
}

static size_t live_count(const struct target_record *target)
{
    size_t live = 0;
    for (size_t i = 0; i < target->workload_count && !target->failure; i++)
        live += workload_is_live(&target->workloads[i]);
    return live;
}

/* Divides what is left of the total time among the workloads that have not ended. */
static void share_time(const struct measurer *measurer)
{
    const struct target_record *target = measurer->record;
    double available_s = 0.98 * session_time_left(measurer->session);
    for (size_t i = 0; i < target->workload_count; i++)
        if (workload_is_live(&target->workloads[i]))
            available_s += target->workloads[i].series.spent_s;
    measurer->session->share_s =
        fmax(available_s / (double)(live_count(target) + measurer->later_workloads), 1e-3);
}

/* A link that fails ends the whole target, so its note is left for the pipeline. */
static bool provide_layouts(struct measurer *measurer, struct layout_batch batch, struct error *err)
{
    const struct layout_ops *layouts = measurer->sides->origin->layouts;
    for (size_t i = 0; layouts && layouts->retire && i < measurer->count; i++)
        if (!stages_will_run(&measurer->workloads[i]))
            layouts->retire(measurer->sides, i);
    return drawn_layouts_provide(&measurer->layouts, batch, err);
}

/* Where layouts need the linker, the first one shows whether several pairs must share each. */
static bool fix_reuse(struct measurer *measurer, const struct stages *stages, struct error *err)
{
    struct workload_record *record = stages->trial.record;
    record->pairs_per_layout = record->single_layout ? 1 : stages->trial.workload->pairs_per_layout;
    if (record->pairs_per_layout)
        return true;
    bool links = drawn_layouts_need_linker(&measurer->layouts);
    if (links && !provide_layouts(measurer, (struct layout_batch){1, 1}, err))
        return false;
    struct plan plan = session_plan(measurer->session);
    record->pairs_per_layout = stopping_rule_pairs_per_layout(
        &plan, links ? measurer->layouts.layout_s : 0,
        stages->runner.pair_s * (double)live_count(measurer->record));
    return true;
}

/* Prepares and probes one workload. One that is resumed keeps the schedule that it had. */
static bool start_workload(struct measurer *measurer, struct stages *stages, struct error *err)
{
    const struct trial *trial = &stages->trial;
    const struct observer *observer = measurer->session->observer;
    struct workload_record *record = trial->record;
    bool is_new = record->state == WORKLOAD_PENDING;
    observer_status(observer, "%s: warming up", trial->label);
    double start = session_now(measurer->session);
    share_time(measurer);
    if (!provide_layouts(measurer, (struct layout_batch){DEFAULT_LAYOUT, 1}, err))
        return false;
    if (!setup_prepare(&stages->setup, &measurer->claim.cpus, err) ||
        !probe_trace(&stages->probes, err))
        return trial_catch(trial, err);
    if (is_new && !fix_reuse(measurer, stages, err))
        return false;
    if ((is_new && !probe_schedule(&stages->probes, err)) || !probe_quota(&stages->probes, err) ||
        (is_new && !probe_clock(&stages->probes, err)))
        return trial_catch(trial, err);
    /* The time limit of a check is for all that follows the builds. */
    if (measurer->session->study.plan.change)
        record->series.spent_s = session_now(measurer->session) - start;
    record->state = WORKLOAD_MEASURING;
    AUTO(proof) proof = proof_of(&measurer->session->study.plan, measurer->record, record);
    AUTO_FREE char *reason = sentence_of(record->schedule_reason);
    observer_note(observer, "%s: %s; %s on CPU %s (%s)", trial->label,
                  proof_status_names[proof.status], schedule_names[record->schedule], record->cpus,
                  text_or_unknown(reason));
    return true;
}

static bool keep_sample(struct stages *stages, struct pair_run *run, struct error *err)
{
    if (!judge_pair(&stages->judge, run, err) || !pair_save(&stages->trial, run, err))
        return false;
    probe_noise(&stages->probes, run);
    return true;
}

/* Measures the pairs that damage has taken again, each on the layout that it had. */
static bool replace_lost(struct measurer *measurer, struct stages *stages, struct error *err)
{
    PHASE_SCOPE(measurer->session->observer, PHASE_PAIRS);
    struct workload_record *record = stages->trial.record;
    for (size_t i = 0; i < record->series.count && workload_is_live(record); i++) {
        if (!record->series.pairs[i].lost)
            continue;
        AUTO(pair_run) run = pair_run_sample(probe_first_turn(record), i);
        run.pair.layout = record->series.pairs[i].layout;
        if (!provide_layouts(measurer, (struct layout_batch){run.pair.layout, 1}, err))
            return false;
        bool ran = pair_runner_run(&stages->runner, &run, 1, err);
        record->series.spent_s += run.seconds;
        if (!(ran && keep_sample(stages, &run, err)) && !trial_catch(&stages->trial, err))
            return false;
    }
    return true;
}

/* Opens as many lanes as any workload can use, and lets each workload try them. */
static bool start_lanes(struct measurer *measurer, struct error *err)
{
    struct session *session = measurer->session;
    size_t count = 1;
    for (size_t i = 0; i < measurer->count; i++) {
        size_t own = workload_is_live(&measurer->record->workloads[i])
                         ? probe_most_lanes(&measurer->workloads[i].probes)
                         : 1;
        count = MAX(count, own);
    }
    double start = session_now(session);
    AUTO_NOTE struct note *failure = NULL;
    if (count > 1 && !provide_layouts(measurer, (struct layout_batch){DEFAULT_LAYOUT, 1}, err))
        return false;
    if (count > 1 && !lanes_open(&measurer->lanes, count, session->platform, measurer->sides,
                                 &measurer->claim.cpus, err)) {
        failure = err->note ? err->note : NOTE(CODE_LANES_FAILED, "message", err->text);
        session_redact_note(session, failure);
        err->note = NULL;
    }
    double share_s = (session_now(session) - start) / (double)live_count(measurer->record);
    for (size_t i = 0; i < measurer->count; i++) {
        struct probes *probes = &measurer->workloads[i].probes;
        const struct trial *trial = probes->trial;
        if (!workload_is_live(trial->record))
            continue;
        trial->record->series.spent_s += share_s;
        if (!interrupt_check(err) ||
            (!probe_lanes(probes, &measurer->lanes, failure, err) && !trial_catch(trial, err)))
            return false;
        AUTO_FREE char *reason = sentence_of(trial->record->lanes_reason);
        if (reason && workload_is_live(trial->record))
            observer_note(session->observer, "%s: %zu %s (%s)", trial->label,
                          probes->runner->use.count,
                          probes->runner->use.count > 1 ? "lanes" : "lane", reason);
    }
    return session_store_target(session, measurer->record, err);
}

/* The targets that are still to come are taken to need as long for each workload as this one. */
static void show_progress(const struct measurer *measurer, const struct stopping_review *review)
{
    const char *label = review->workload == ALL_WORKLOADS
                            ? measurer->record->name
                            : measurer->workloads[review->workload].trial.label;
    double whole_s = review->seconds_left;
    for (size_t i = 0; i < measurer->count; i++)
        whole_s += measurer->record->workloads[i].series.spent_s;
    double left_s = ceil(review->seconds_left +
                         whole_s / (double)measurer->count * (double)measurer->later_workloads);
    AUTO_FREE char *width = isfinite(review->half_width_pct)
                                ? xasprintf(", +/-%.2f points", review->half_width_pct)
                                : xstrdup("");
    const struct observer *observer = measurer->session->observer;
    if (review->stop)
        observer_note(observer, "%s: done, %zu pairs%s", label, review->pairs, width);
    else
        observer_status(observer, "%s: %zu pair%s%s; about %.0f:%02.0f left", label, review->pairs,
                        review->pairs == 1 ? "" : "s", width, floor(left_s / 60), fmod(left_s, 60));
}

/* Asks whether measuring has gone far enough, after a pair of @workload or with ALL_WORKLOADS after
 * a batch of layouts, and ends the workloads for which it has. */
static bool review_progress(struct measurer *measurer, size_t workload, struct error *err)
{
    share_time(measurer);
    struct plan plan = session_plan(measurer->session);
    /* The pilots' pairs take no more time, so it is not up until they are all stored. */
    if (workload != ALL_WORKLOADS && measurer->workloads[workload].probes.early_count)
        plan.time_limit_s = NAN;
    AUTO_FREE double *pair_s = xcalloc(measurer->count, sizeof(*pair_s));
    size_t live = live_count(measurer->record);
    for (size_t i = 0; i < measurer->count; i++) {
        const struct workload_record *record = &measurer->record->workloads[i];
        double sharers = (double)(live * record->pairs_per_layout);
        if (workload_is_live(record))
            pair_s[i] = measurer->workloads[i].runner.pair_s +
                        (record->single_layout ? 0 : measurer->layouts.layout_s / sharers);
    }
    struct stopping_review review;
    if (!stopping_review(&measurer->stopping, &plan, workload, pair_s, &review))
        return true;
    show_progress(measurer, &review);
    for (size_t i = 0; i < measurer->count; i++) {
        struct stages *stages = &measurer->workloads[i];
        if (!stopping_ends(&measurer->stopping, &review, i))
            continue;
        if (!judge_finish(&stages->judge, err) && !trial_catch(&stages->trial, err))
            return false;
        struct workload_record *record = stages->trial.record;
        record->state = WORKLOAD_DONE;
        if (!record->first_pairs) {
            record->stopped_by = review.stop;
            record->first_pairs = series_count(&record->series, !record->single_layout);
        }
        stages->wants_samples = suspects_want_samples(&plan, measurer->record, record);
    }
    return !review.stop || session_store_target(measurer->session, measurer->record, err);
}

/* Stores the pilots' pairs, as far as the workload has use for them. */
static bool keep_early(struct measurer *measurer, size_t workload, struct error *err)
{
    struct stages *stages = &measurer->workloads[workload];
    struct probes *probes = &stages->probes;
    bool ok = true;
    while (ok && probes->early_count) {
        AUTO(pair_run) run = probes->early[0];
        memmove(probes->early, probes->early + 1, --probes->early_count * sizeof(run));
        struct layout_batch own = {run.pair.layout, 1};
        ok = !stopping_pairs_left(&measurer->stopping, workload, own) ||
             (keep_sample(stages, &run, err) && review_progress(measurer, workload, err));
    }
    probes_drop_early(probes, 0);
    return ok;
}

/* The pairs that other lanes had begun when the series ended are dropped unseen, so it ends where
 * it would in one lane. */
static bool take_samples(struct measurer *measurer, size_t workload, struct layout_batch batch,
                         struct error *err)
{
    struct stages *stages = &measurer->workloads[workload];
    struct workload_record *record = stages->trial.record;
    AUTO(pair_queue) queue = {&stages->runner, &stages->judge, .runs = NULL};
    for (size_t left; (left = stopping_pairs_left(&measurer->stopping, workload, batch));) {
        AUTO(pair_run) run = {0};
        bool ok = true;
        if (pair_queue_take(&queue, &run)) {
            record->series.spent_s += run.seconds;
            ok = keep_sample(stages, &run, err) && review_progress(measurer, workload, err);
        } else if (queue.count < left && pair_queue_has_room(&queue) &&
                   !give_way_is_due(&measurer->claim, stages)) {
            uint64_t turn_us = probe_turn(&stages->probes, record->series.count + queue.count);
            ok = pair_queue_add(&queue, pair_run_next(record, turn_us, queue.count, batch.first),
                                err);
        } else if (queue.count) {
            ok = pair_queue_wait(&queue, err);
        } else {
            give_way(&measurer->claim, measurer->workloads, measurer->count);
        }
        if (!ok)
            return false;
    }
    return true;
}

/* Gives @workload all its pairs on one batch. It is also charged with the time in which its lanes
 * were idle. */
static bool measure_batch(struct measurer *measurer, size_t workload, struct layout_batch batch,
                          struct error *err)
{
    const struct trial *trial = &measurer->workloads[workload].trial;
    struct series *series = &trial->record->series;
    give_way_unused(&measurer->claim, measurer->workloads, measurer->count);
    double offset_s = series->spent_s - session_now(measurer->session);
    bool ok = keep_early(measurer, workload, err) && take_samples(measurer, workload, batch, err);
    if (workload_is_live(trial->record))
        series->spent_s = fmax(series->spent_s, offset_s + session_now(measurer->session));
    return ok || (trial_catch(trial, err) &&
                  session_store_target(measurer->session, measurer->record, err));
}

/* The linker makes one layout for each lane, and no pair runs meanwhile. Other layouts cost nothing
 * until they are used, so a batch can be long enough for its end to leave the lanes little idle. */
static uint32_t batch_size(const struct measurer *measurer)
{
    size_t lanes = 1;
    double round_s = 0;
    for (const struct stages *stages = measurer->workloads;
         stages < measurer->workloads + measurer->count; stages++)
        if (workload_is_live(stages->trial.record)) {
            lanes = MAX(lanes, stages->runner.use.count);
            round_s += stages->runner.pair_s * (double)stages->trial.record->pairs_per_layout;
        }
    struct plan plan = session_plan(measurer->session);
    uint32_t count = stopping_batch_size(&measurer->stopping, &plan, (uint32_t)lanes, round_s);
    return drawn_layouts_need_linker(&measurer->layouts) ? MIN(count, (uint32_t)lanes) : count;
}

static bool measure_next_layouts(struct measurer *measurer, struct error *err)
{
    struct layout_batch batch = stopping_next_batch(&measurer->stopping, batch_size(measurer));
    size_t wanting = 0;
    for (size_t i = 0; i < measurer->count; i++)
        wanting += stopping_wants(&measurer->stopping, i);
    if (!provide_layouts(measurer, batch, err))
        return false;
    for (size_t i = 0; i < measurer->count; i++) {
        if (!stopping_wants(&measurer->stopping, i))
            continue;
        measurer->record->workloads[i].series.spent_s +=
            measurer->layouts.layout_s * batch.count / (double)wanting;
        if (!measure_batch(measurer, i, batch, err))
            return false;
    }
    return review_progress(measurer, ALL_WORKLOADS, err);
}

/* Samples the workloads of a check for which only that can name the functions to blame. Each pair
 * has a layout of its own, since one layout's luck would make some function look slower. */
static bool sample_suspects(struct measurer *measurer, struct error *err)
{
    enum { LEAST_PAIRS = 3, MOST_PAIRS = 40 };
    struct session *session = measurer->session;
    PHASE_SCOPE(session->observer, PHASE_PROBE);
    double end_s =
        session_now(session) + suspects_sampling_s(&session->study.plan, measurer->count);
    for (uint32_t n = 0; n < MOST_PAIRS && (n < LEAST_PAIRS || session_now(session) < end_s); n++) {
        for (size_t i = 0; i < measurer->count; i++) {
            struct stages *stages = &measurer->workloads[i];
            struct workload_record *record = stages->trial.record;
            double start = session_now(session);
            if (!stages->wants_samples)
                continue;
            observer_status(session->observer, "%s: sampling its functions", stages->trial.label);
            uint32_t layout = record->single_layout ? DEFAULT_LAYOUT : n + 1;
            if (!provide_layouts(measurer, (struct layout_batch){layout, 1}, err) ||
                (!probe_functions(&stages->probes, layout, err) &&
                 !trial_catch(&stages->trial, err)))
                return false;
            record->functions->sampling_s += session_now(session) - start;
            stages->wants_samples = record->state == WORKLOAD_DONE && !record->mismatch &&
                                    !record->functions->unsampled;
        }
    }
    return session_store_target(session, measurer->record, err);
}

static bool measure_target(void *context, struct target_record *record, struct sides *sides,
                           struct error *err)
{
    struct session *session = context;
    const struct study *study = &session->study;
    size_t count = record->workload_count;
    AUTO(measurer)
    measurer = {session, record, sides, xcalloc(count, sizeof(struct stages)), .count = count};
    measurer.layouts = (struct drawn_layouts){session, record, sides, .cpus = &measurer.claim.cpus};
    for (size_t i = 0; i < count; i++) {
        stages_init(&measurer.workloads[i], session, record, sides, i);
        measurer.workloads[i].runner.layouts = &measurer.layouts;
    }
    for (const struct target_record *later = record + 1;
         later < study->targets + study->target_count; later++)
        measurer.later_workloads += live_count(later) ? later->workload_count : 0;
    if (!preflight_claim(session, &measurer.claim, sides->target,
                         study->plan.auto_lanes ? CPU_SETSIZE : study->plan.lanes, err))
        return false;
    for (struct stages *stages = measurer.workloads; stages < measurer.workloads + count; stages++)
        if (workload_is_live(stages->trial.record) &&
            !(start_workload(&measurer, stages, err) &&
              session_store_target(session, record, err) && replace_lost(&measurer, stages, err)))
            return false;
    if (!live_count(record))
        return session_store_target(session, record, err);
    if (!start_lanes(&measurer, err))
        return false;
    PHASE_SCOPE(session->observer, PHASE_PAIRS);
    measurer.stopping = stopping_for(study, record);
    const struct layout_batch default_link = {DEFAULT_LAYOUT, 1};
    for (size_t i = 0; i < count; i++)
        if (!review_progress(&measurer, i, err) ||
            (record->workloads[i].single_layout &&
             !provide_layouts(&measurer, default_link, err)) ||
            !measure_batch(&measurer, i, default_link, err))
            return false;
    while (live_count(record))
        if (!measure_next_layouts(&measurer, err))
            return false;
    return !study->plan.change || sample_suspects(&measurer, err);
}

static bool is_due(void *context, const struct target_record *target)
{
    (void)context;
    return live_count(target) > 0;
}

struct target_step pairs_step(struct session *session)
{
    return (struct target_step){is_due, measure_target, session};
}
