#include "analysis/study/merge.h"
#include "analysis/study/codes.h"
#include "analysis/study/load.h"
#include "analysis/trend/summary.h"
#include "analysis/wording/sentences.h"
#include "analysis/wording/worded_json.h"
#include "harness/cli/command.h"

static bool run(struct invocation *call, struct error *err)
{
    const char *output = *(const char **)call->settings;
    if (!output)
        return error_set(err, "'merge' needs -o DIR, a new folder for the whole study");
    AUTO(store) store = STORE_INIT(target_worded_json);
    AUTO(study) study = {0};
    if (!merge_studies(&store, &call->operands, output, err) || !study_load(&study, output, err))
        return false;
    AUTO(findings) findings = findings_of(&study, study.plan.margin_pct);
    if (!summarise_and_seal(&store, &findings, err) || !store_keep(&store, err))
        return false;
    call->status = findings.has_failures ? EXIT_FAILED : EXIT_DONE;
    invocation_add_report(call, &findings);
    invocation_flush(call);
    for (size_t t = 0; t < study.target_count; t++) {
        const struct target_record *target = &study.targets[t];
        if (!note_is(target->failure, CODE_SHARD_MISSING))
            continue;
        AUTO_FREE char *missing = sentence_of(target->failure);
        observer_note(&call->progress.observer,
                      "fpab: %s: %s (run it, and merge into a new folder)", target->name, missing);
    }
    return true;
}

static const struct option options[] = {
    {"output", 'o', OPTION_TEXT, 0, "DIR", "the new study's folder"},
    {0},
};

const struct subcommand merge_command = {
    .name = "merge",
    .operands = "DIR...",
    .summary = "join the shards of a run into one study",
    .description = "Copies studies of different targets into a new one, in which each target keeps "
                   "its machine. Duplicate or incompatible shards are refused; a missing one is "
                   "named, and its targets count as failed.",
    .example = "fpab merge shards/* -o whole",
    .options = {options},
    .settings_size = sizeof(const char *),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
