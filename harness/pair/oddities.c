/* What a pair shows beside its readings: hidden crashes, stray processes, and a shared CPU. */
#include <math.h>

#include "analysis/study/codes.h"
#include "harness/exec/events.h"
#include "harness/pair/trial.h"

/* Once a trace has shown that what stays behind is idle, runs need not wait long to see it again.
 */
static const double short_grace_s = 0.02;
static const double min_unwaited_share = 0.005;
/* A smaller share dilutes a cost by less than processors differ. */
static const double min_start_up_share = 0.15;
static const double min_contended_share = 0.15, min_contended_s = 0.05;

static size_t count_of(const struct notes *notes, const struct note *note)
{
    size_t count = 0;
    for (size_t i = 0; i < notes->count; i++)
        count += note_equal(&notes->items[i], note);
    return count;
}

const struct note *trial_review_crashes(struct trial *trial, const struct reply *reply, size_t side)
{
    const struct notes *crashes = &reply->outcomes[side].crashes;
    for (const struct note *crash = crashes->items;
         crash && crash < crashes->items + crashes->count; crash++) {
        for (size_t other = 0; other < reply->count; other++)
            if (count_of(&reply->outcomes[other].crashes, crash) < count_of(crashes, crash))
                return crash;
        if (note_is(crash, CODE_CRASHED))
            notes_add(&trial->record->warnings,
                      note_because(NOTE(CODE_CRASHES_ALIKE), note_copy(crash)));
    }
    return NULL;
}

static void note_strays(struct trial *trial, const struct outcome *outcome, bool traced)
{
    struct workload_record *record = trial->record;
    trial->forks |= outcome->forked;
    trial->has_threads |= outcome->threaded;
    if (outcome->left_idle)
        notes_add(&record->warnings, NOTE(CODE_LEFT_IDLE));
    if (outcome->left_idle && traced)
        trial->grace_s = fmin(trial->grace_s, short_grace_s);
    if (outcome->left_busy) {
        note_replace(&record->undercounted, NOTE(CODE_LEFT_BUSY));
        trial->grace_s = 0;
    }
    /* A traced start-up can take far longer than a plain one. */
    if (outcome->never_idle && !traced && trial->settle_s > 0) {
        note_replace(&record->undercounted, NOTE(CODE_NEVER_IDLE));
        trial->settle_s = 0;
    }
    if (outcome->forked && outcome->sampled)
        notes_add(&record->warnings, NOTE(CODE_CRASHES_UNSEEN));
    if (outcome->forked && outcome->sampled && !outcome->counted && !record->undercounted)
        record->undercounted = NOTE(CODE_CHILDREN_UNCOUNTED);
    if (outcome->unwaited_s > min_unwaited_share * outcome->life_cpu_s + 2e-4)
        notes_add(&record->warnings, NOTE(CODE_UNWAITED_CHILDREN));
}

/* Its first plain run tells how much a server's figure leaves out. */
static void note_start_up(struct trial *trial, const struct outcome *outcome)
{
    struct workload_record *record = trial->record;
    if (!(outcome->served_to_s > 0) || record->serving_only || record->series.count)
        return;
    record->serving_only = true;
    double share = 1 - outcome_value(outcome, METRIC_CPU_TIME) * 1e-9 / outcome->life_cpu_s;
    if (share > min_start_up_share)
        notes_add(&record->warnings,
                  note_with(NOTE(CODE_START_UP_LEFT_OUT), "share_pct", "%.0f", 100 * share));
}

void trial_note_oddities(struct trial *trial, const struct pair_spec *spec,
                         const struct reply *reply)
{
    /* While a side is traced or sampled, it is we who share its CPU. */
    bool undisturbed = spec->mode <= JOB_LOCKSTEP && !spec->hooks;
    for (size_t side = 0; side < reply->count; side++) {
        const struct outcome *outcome = &reply->outcomes[side];
        note_strays(trial, outcome, spec->mode == JOB_TRACE);
        if (undisturbed && outcome->reading_count) {
            double cpu_s = outcome_value(outcome, METRIC_CPU_TIME) * 1e-9;
            note_start_up(trial, outcome);
            trial->busy_s += outcome->life_cpu_s;
            trial->contended_s += outcome->contended_s;
            trial->most_cpu_s[side] = fmax(trial->most_cpu_s[side], cpu_s);
            trial->worst_delay = fmax(trial->worst_delay, outcome->delayed_s / outcome->life_cpu_s);
        }
    }
    if (trial->contended_s > fmax(min_contended_s, min_contended_share * trial->busy_s))
        trial_warn(trial, NOTE(CODE_CPU_SHARED, "cpus", trial->cpus));
}
