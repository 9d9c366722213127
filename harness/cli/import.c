#include "analysis/import/import.h"
#include "analysis/report/records.h"
#include "analysis/trend/summarise.h"
#include "harness/cli/command_line.h"
#include "harness/cli/terminal.h"
#include "harness/system/clock.h"
#include "harness/system/redact.h"

static bool save(struct study *study, const struct findings *findings, const char *dir,
                 struct error *err)
{
    study->started = clock_stamp();
    struct target_record *target = study->targets;
    for (size_t i = 0; i < 2 * target->workload_count; i++) {
        char **command = &target->workloads[i / 2].sides[i % 2].command;
        string_replace(command, redact_person(*command));
    }
    AUTO(store) store = STORE_INIT(records_target);
    return store_create(&store, dir, study, err) && store_series(&store, target, err) &&
           summarise_and_seal(&store, findings, err);
}

static int run(const struct cli_command *command, char **args)
{
    const char *output = NULL;
    AUTO(strlist) files = {0};
    int status;
    if (!command_line_parse(command, args, &output, &files, &status))
        return status;
    AUTO(study) study = {0};
    struct error err;
    if (!import_study(&study, files.items[0], files.items[1], &err))
        return terminal_fail(&err, EXIT_USAGE);
    AUTO(findings) findings = findings_of(&study, study.plan.margin_pct);
    if (output && !save(&study, &findings, output, &err))
        return terminal_fail(&err, EXIT_USAGE);
    return terminal_report(&findings);
}

const struct cli_command import_command = {
    .name = "import",
    .operands = "FILE_A [FILE_B]",
    .summary = "give other tools' results an interval",
    .description = "Reads results of hyperfine, pyperf, Google Benchmark, Go or perf stat, and "
                   "compares B with A. One file will do if it holds two commands of hyperfine. The "
                   "samples are unpaired, unproven and on a single layout.",
    .example = "fpab import old.json new.json -o imported",
    .options = (const struct option[]){{"output", 'o', OPTION_TEXT, 0, "DIR",
                                        "store the study there (default: nothing is stored)"},
                                       {0}},
    .min_operands = 1,
    .max_operands = 2,
    .run = run,
};
