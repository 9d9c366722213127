#include "analysis/study/merge.h"
#include "analysis/report/records.h"
#include "analysis/study/codes.h"
#include "analysis/study/load.h"
#include "analysis/trend/summarise.h"
#include "analysis/wording/sentences.h"
#include "harness/cli/command_line.h"
#include "harness/cli/terminal.h"

static int run(const struct cli_command *command, char **args)
{
    const char *output = NULL;
    AUTO(strlist) dirs = {0};
    int status;
    if (!command_line_parse(command, args, &output, &dirs, &status))
        return status;
    AUTO(store) store = STORE_INIT(records_target);

    AUTO(study) study = {0};
    struct error err = {.text = "'merge' needs -o DIR, a new folder for the whole study"};
    if (!output || !merge_studies(&store, &dirs, output, &err) || !study_load(&study, output, &err))
        return terminal_fail(&err, EXIT_USAGE);
    AUTO(findings) findings = findings_of(&study, study.plan.margin_pct);
    if (!summarise_and_seal(&store, &findings, &err) || !store_keep(&store, &err))
        return terminal_fail(&err, EXIT_USAGE);
    status = terminal_report(&findings);
    for (size_t t = 0; t < study.target_count; t++) {
        const struct target_record *target = &study.targets[t];
        if (!note_is(target->failure, CODE_SHARD_MISSING))
            continue;
        AUTO_FREE char *missing = sentence_of(target->failure);
        error_format(&err, "%s: %s (run it, and merge into a new folder)", target->name, missing);
        terminal_fail(&err, EXIT_FAILED);
    }
    return findings.has_failures ? EXIT_FAILED : status;
}

const struct cli_command merge_command = {
    .name = "merge",
    .operands = "DIR...",
    .summary = "join the shards of a run into one study",
    .description = "Copies studies of different targets into a new one, in which each target keeps "
                   "its machine. Duplicate or incompatible shards are refused; a missing one is "
                   "named, and its targets count as failed.",
    .example = "fpab merge shards/* -o whole",
    .options =
        (const struct option[]){{"output", 'o', OPTION_TEXT, 0, "DIR", "the new study's folder"},
                                {0}},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
