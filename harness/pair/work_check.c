/* Has a trial's runs compared, and ends it if its sides do not do the same work. */
#include <string.h>

#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/pair/trial.h"

/* Ready commands are two programs, with messages and files of their own. A workload that reports a
 * rate may work for a fixed time, so that the faster side does more. */
enum compared trial_compares(const struct trial *trial)
{
    const struct workload *workload = trial->workload;
    if (!workload->check_output && !workload->note_output)
        return COMPARE_NOTHING;
    return workload->side_runs.count || workload->report.name ? COMPARE_OUTPUT : COMPARE_ALL;
}

/* Each side is watched for the files that any side wrote, at its own place. */
void trial_watch_written(struct trial *trial, const struct reply *traced)
{
    for (size_t writer = 0; writer < traced->count; writer++)
        for (size_t i = 0; i < traced->outcomes[writer].written.count; i++)
            for (struct launch *launch = trial->launches;
                 launch < trial->launches + trial->side_count; launch++) {
                AUTO_FREE char *own = text_replace(traced->outcomes[writer].written.items[i],
                                                   trial->launches[writer].mask, launch->mask);
                strlist_add_unique(&launch->written, own);
            }
}

static struct note *describe_product(const struct trial *trial,
                                     const struct work_difference *difference)
{
    static const char *const codes[PRODUCT_KINDS] = {[PRODUCT_ERRORS] = CODE_ERRORS_DIFFER,
                                                     [PRODUCT_SERVER_LOG] = CODE_SERVER_LOGS_DIFFER,
                                                     [PRODUCT_FILE] = CODE_FILES_DIFFER,
                                                     [PRODUCT_BYTES_WRITTEN] = CODE_WRITES_DIFFER,
                                                     [PRODUCT_BYTES_READ] = CODE_READS_DIFFER};
    bool own;
    AUTO_FREE char *path = difference->path
                               ? text_replace(difference->path, MASK_PLACE, trial->launches[0].mask)
                               : NULL;
    AUTO_FREE char *name = path ? trial_name_file(trial, 0, path, &own) : NULL;
    return codes[difference->kind] ? NOTE(codes[difference->kind], "path", name) : NULL;
}

void trial_judge_work(struct trial *trial, bool done)
{
    struct work_difference difference = same_work_judge(&trial->work, trial->side_count, done);
    if (!difference.side || !trial_is_live(trial))
        return;
    if (!trial->workload->check_output) {
        notes_add(&trial->record->warnings, NOTE(CODE_OUTPUTS_UNCHECKED));
        return;
    }
    char *const *stage = trial->stages.items + 2 * difference.pair;
    struct note *mismatch = NOTE(CODE_OUTPUTS_DIFFER, "baseline", trial_side_name(trial, 0), "side",
                                 trial_side_name(trial, difference.side), "key",
                                 trial->sides->target->file ? "check_output" : NULL,
                                 *stage[0] ? stage[0] : NULL, stage[1]);
    note_replace(&trial->record->mismatch,
                 note_because(mismatch, describe_product(trial, &difference)));
    trial_end_if_invalid(trial);
}

void trial_compare_work(struct trial *trial, const struct reply *reply, const char *when,
                        const char *value)
{
    if (!trial_compares(trial))
        return;
    same_work_add(&trial->work, reply->outcomes, reply->count);
    STRLIST_ADD(&trial->stages, when ? when : "", value ? value : "");
    trial->record->results_compared |= same_work_has_results(&trial->work);
    trial_judge_work(trial, false);
}
