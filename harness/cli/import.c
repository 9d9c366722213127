#include "analysis/import/import.h"
#include "analysis/report/records.h"
#include "analysis/trend/summarise.h"
#include "harness/cli/command_line.h"
#include "harness/cli/terminal.h"
#include "harness/files/redact.h"
#include "harness/process/clock.h"

struct settings {
    const char *output;
    struct strlist ignored;
};

static void settings_release(struct settings *settings)
{
    strlist_release(&settings->ignored);
}

static bool save(struct study *study, const struct findings *findings, const char *dir,
                 struct error *err)
{
    study->started = clock_stamp();
    struct target_record *target = study->targets;
    for (size_t i = 0; i < 2 * target->workload_count; i++) {
        char **command = &target->workloads[i / 2].sides[i % 2].command;
        string_replace(command, redact_person(*command));
    }
    for (size_t w = 0; w < target->workload_count; w++)
        for (size_t i = 0; i < target->workloads[w].warnings.count; i++) {
            struct strlist *details = &target->workloads[w].warnings.items[i].details;
            for (size_t j = 1; j < details->count; j += 2)
                string_replace(&details->items[j], redact_person(details->items[j]));
        }
    AUTO(store) store = STORE_INIT(records_target);
    return store_create(&store, dir, study, err) && store_series(&store, target, err) &&
           summarise_and_seal(&store, findings, err) && store_keep(&store, err);
}

static int run(const struct cli_command *command, char **args)
{
    AUTO(settings) settings = {0};
    AUTO(strlist) files = {0};
    int status;
    if (!command_line_parse(command, args, &settings, &files, &status))
        return status;
    AUTO(study) study = {0};
    struct error err;
    if (!import_study(&study, files.items[0], files.items[1], &settings.ignored, &err))
        return terminal_fail(&err, EXIT_USAGE);
    AUTO(findings) findings = findings_of(&study, study.plan.margin_pct);
    if (settings.output && !save(&study, &findings, settings.output, &err))
        return terminal_fail(&err, EXIT_USAGE);
    return terminal_report(&findings);
}

static const struct option options[] = {
    {"output", 'o', OPTION_TEXT, offsetof(struct settings, output), "DIR",
     "store the study there (default: nothing is stored)"},
    {"ignore", 0, OPTION_LIST, offsetof(struct settings, ignored), "KEYS",
     "Go's configuration lines or hyperfine's parameters that may differ, as in commit,cpu"},
    {0},
};

const struct cli_command import_command = {
    .name = "import",
    .operands = "FILE_A [FILE_B]",
    .summary = "give other tools' results an interval",
    .description = "Reads results of hyperfine, pyperf, Google Benchmark, Go or perf stat, and "
                   "compares B with A. One file will do if it holds two commands of hyperfine. The "
                   "samples are unpaired, unproven and on a single layout.",
    .example = "fpab import old.json new.json -o imported",
    .options = options,
    .min_operands = 1,
    .max_operands = 2,
    .run = run,
};
