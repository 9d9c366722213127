#include "analysis/trend/summary.h"

#include <math.h>
#include <sys/stat.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "analysis/study/load.h"
#include "analysis/study/released_labels.h"

const char *const trait_names[] = {"source", "compiler", "flags", "kernel", "machine", "workload"};
static const char *const state_names[] = {"none", "measured", "failed", "flag_missed", NULL};

/* clang-format off */
static const struct record_type summary_result_type = RECORD_TYPE(summary_result,
    FIELD(summary_result, workload, STRING),
    FIELD(summary_result, comparison, NAME),
    FIELD(summary_result, sides, STRING),
    FIELD(summary_result, definition, NAME),
    FIELD_OF(summary_result, state, ENUM, state_names),
    FIELD(summary_result, value, NUMBER),
    FIELD(summary_result, error, NUMBER),
    FIELD(summary_result, framed_pct, NUMBER),
    FIELD(summary_result, unfinished, BOOL),
    FIELD(summary_result, luck, NUMBER),
    FIELD(summary_result, doubted, BOOL));

static const struct record_type summary_target_type = RECORD_TYPE(summary_target,
    FIELD(summary_target, name, NAME),
    FIELD(summary_target, model, NAME),
    FIELD(summary_target, traits, STRINGS),
    FIELD(summary_target, omits_itself, BOOL),
    FIELD_LIST(summary_target, results, result_count, &summary_result_type),
    FIELD(summary_target, unfetched, BOOL));

const struct record_type summary_type = RECORD_TYPE(summary,
    FIELD(summary, started, NAME),
    FIELD(summary, seed, SEED),
    FIELD(summary, rules, COUNT),
    FIELD(summary, rechecks, STRING),
    FIELD_LIST(summary, targets, target_count, &summary_target_type));
/* clang-format on */

static double written_at(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0 && S_ISREG(info.st_mode)
               ? (double)info.st_mtim.tv_sec + 1e-9 * (double)info.st_mtim.tv_nsec
               : -INFINITY;
}

bool summary_read(struct summary *summary, const char *dir)
{
    AUTO_FREE char *path = path_join(dir, SUMMARY_FILE);
    AUTO_FREE char *header = path_join(dir, STUDY_FILE);
    double written = written_at(path);
    struct error unusable;
    AUTO_JSON json *stored = NULL;
    bool usable = isfinite(written) && written >= written_at(header) &&
                  record_load_with_json(&summary_type, summary, &stored, secrets_hide_json, path,
                                        &unusable) &&
                  summary->rules == SUMMARY_RULES;
    for (size_t i = 0; usable && i < summary->target_count; i++) {
        const struct summary_target *target = &summary->targets[i];
        AUTO_FREE char *record = study_target_path(dir, target->name, TARGET_FILE);
        AUTO_FREE char *samples = study_target_path(dir, target->name, SAMPLES_FILE);
        usable = study_name_is_valid(target->name) && target->traits.count == TRAIT_WORKLOAD &&
                 written >= fmax(written_at(record), written_at(samples));
        for (size_t j = 0; j < target->result_count; j++)
            if (!target->results[j].sides)
                target->results[j].sides = released_comparison_key(target->results[j].comparison);
    }
    if (!usable)
        summary_release(summary);
    return usable;
}

void summary_release(struct summary *summary)
{
    string_replace(&summary->dir, NULL);
    record_release(&summary_type, summary);
}
