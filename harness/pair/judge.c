#include "harness/pair/judge.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/pair/reported.h"
#include "harness/sandbox/mounts.h"

/* What a note calls a pair. One is kept for every pair, so it is small. */
struct pair_name {
    const char *stage; /* may be NULL */
    uint32_t number;
    bool is_sample;
};

static struct pair_name name_of(const struct pair_run *run)
{
    return (struct pair_name){run->spec.stage, (uint32_t)run->spec.number, run->spec.is_sample};
}

/* Adds to @note which pair it is about. */
static struct note *name_pair(struct note *note, struct pair_name name)
{
    if (name.stage)
        return note_with(note, "stage", "%s", name.stage);
    return name.is_sample ? note_with(note, "round", "%" PRIu32, name.number) : note;
}

static size_t count_of(const struct notes *notes, const struct note *note)
{
    size_t count = 0;
    for (size_t i = 0; i < notes->count; i++)
        count += note_equal(&notes->items[i], note);
    return count;
}

/* Returns a crash that @side had and another side did not, or NULL. */
static const struct note *lone_crash(const struct trial *trial, const struct reply *reply,
                                     size_t side)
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

static struct note *describe_product(const struct setup *setup,
                                     const struct work_difference *difference)
{
    static const char *const codes[PRODUCT_KINDS] = {[PRODUCT_ERRORS] = CODE_ERRORS_DIFFER,
                                                     [PRODUCT_SERVER_LOG] = CODE_SERVER_LOGS_DIFFER,
                                                     [PRODUCT_FILE] = CODE_FILES_DIFFER,
                                                     [PRODUCT_BYTES_WRITTEN] = CODE_WRITES_DIFFER,
                                                     [PRODUCT_BYTES_READ] = CODE_READS_DIFFER};
    bool own;
    AUTO_FREE char *path =
        difference->path ? text_replace(difference->path, MASK_PLACEHOLDER, setup->launches[0].mask)
                         : NULL;
    AUTO_FREE char *name = path ? trial_name_file(setup->trial, 0, path, &own) : NULL;
    return codes[difference->kind] ? NOTE(codes[difference->kind], "path", name) : NULL;
}

static bool check_work(const struct judge *judge, bool done, struct error *err)
{
    const struct trial *trial = judge->setup->trial;
    struct work_difference difference = same_work_judge(&judge->work, trial->side_count, done);
    if (!difference.side)
        return true;
    if (!trial->workload->check_output) {
        notes_add(&trial->record->warnings, NOTE(CODE_OUTPUTS_UNCHECKED));
        return true;
    }
    struct note *mismatch = NOTE(
        CODE_OUTPUTS_DIFFER, "baseline",
        trial_side_name(trial, plan_first_of_commit(&trial->session->study.plan, difference.side)),
        "side", trial_side_name(trial, difference.side), "key",
        trial->sides->target->file ? "check_output" : NULL);
    note_replace(&trial->record->mismatch,
                 note_because(name_pair(mismatch, judge->compared[difference.pair]),
                              describe_product(judge->setup, &difference)));
    return trial_check_proof(trial, err);
}

bool judge_read_report(const struct judge *judge, struct pair_run *run, size_t side,
                       struct error *err)
{
    const struct trial *trial = judge->setup->trial;
    const char *name = trial->workload->report.name;
    if (!name || !isnan(outcome_value(&run->reply.outcomes[side], name)))
        return true;
    AUTO_FREE char *dir = mounts_real_path(run->folders, judge->setup->launches[side].dir);
    return reported_collect(&run->reply.outcomes[side], trial->record, &trial->workload->report,
                            dir, err);
}

static bool fail_side(const struct trial *trial, const struct pair_run *run, size_t side,
                      const struct note *cause, struct error *err)
{
    struct note *failure = NOTE(CODE_RUN_FAILED, "side", trial_side_name(trial, side));
    return note_fail(err, note_because(name_pair(failure, name_of(run)), note_copy(cause)));
}

/* Fails if a side from @first up to @end has failed or crashed. */
static bool check_sides(const struct trial *trial, const struct pair_run *run, size_t first,
                        size_t end, struct error *err)
{
    const struct reply *reply = &run->reply;
    for (size_t side = first; side < end; side++)
        if (reply->outcomes[side].failure)
            return fail_side(trial, run, side, reply->outcomes[side].failure, err);
    for (size_t side = first; side < end; side++) {
        const struct note *crash = lone_crash(trial, reply, side);
        if (crash)
            return fail_side(trial, run, side, crash, err);
    }
    return true;
}

bool judge_pair(struct judge *judge, struct pair_run *run, struct error *err)
{
    const struct trial *trial = judge->setup->trial;
    const struct reply *reply = &run->reply;
    if (run->is_judged)
        return true;
    run->is_judged = true;
    /* Of two commits, the base is blamed only if the head has no fault. */
    size_t last_commit = plan_first_of_commit(&trial->session->study.plan, reply->count - 1);
    if (!check_sides(trial, run, last_commit, reply->count, err) ||
        !check_sides(trial, run, 0, last_commit, err))
        return false;
    if (judge->setup->compares != COMPARE_NOTHING && !run->is_outdated) {
        judge->work.second_baseline = last_commit;
        same_work_add(&judge->work, reply->outcomes, reply->count);
        *ARRAY_PUSH(judge->compared, judge->compared_count) = name_of(run);
        trial->record->results_compared |= same_work_has_results(&judge->work);
        if (!check_work(judge, false, err))
            return false;
    }
    for (size_t side = 0; side < reply->count; side++)
        if (!judge_read_report(judge, run, side, err))
            return note_fail(err,
                             name_pair(NOTE(CODE_RESULT_UNREADABLE, "side",
                                            trial_side_name(trial, side), "message", err->text),
                                       name_of(run)));
    return true;
}

bool judge_finish(struct judge *judge, struct error *err)
{
    return check_work(judge, true, err);
}

void judge_release(struct judge *judge)
{
    same_work_release(&judge->work);
    free(judge->compared);
}
