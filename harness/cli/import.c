#include "analysis/import/import.h"
#include "analysis/trend/summary.h"
#include "analysis/wording/worded_json.h"
#include "harness/cli/command.h"
#include "harness/files/redact.h"
#include "harness/process/clock.h"

struct import_settings {
    const char *output;
    struct strlist ignored;
};

/* Stores the @study in @dir, without this user's name and paths. */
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
    AUTO(store) store = STORE_INIT(target_worded_json);
    return store_create(&store, dir, study, err) && store_series(&store, target, err) &&
           summarise_and_seal(&store, findings, err) && store_keep(&store, err);
}

static bool run(struct invocation *call, struct error *err)
{
    const struct import_settings *settings = call->settings;
    char **files = call->operands.items;
    AUTO(study) study = {0};
    if (!import_study(&study, files[0], files[1], &settings->ignored, err))
        return false;
    AUTO(findings) findings = findings_of(&study, study.plan.margin_pct);
    if (settings->output && !save(&study, &findings, settings->output, err))
        return false;
    invocation_add_report(call, &findings);
    return true;
}

static const struct option options[] = {
    {"output", 'o', OPTION_TEXT, offsetof(struct import_settings, output), "DIR",
     "store the study there (default: nothing is stored)"},
    {"ignore", 0, OPTION_LIST, offsetof(struct import_settings, ignored), "KEYS",
     "Go's configuration lines or hyperfine's parameters that may differ, as in commit,cpu"},
    {0},
};

const struct subcommand import_command = {
    .name = "import",
    .operands = "FILE_A [FILE_B]",
    .summary = "give other tools' results an interval",
    .description = "Reads results of hyperfine, pyperf, Google Benchmark, Go or perf stat, and "
                   "compares B with A. One file will do if it holds two commands of hyperfine. The "
                   "samples are unpaired, unproven and on a single layout.",
    .example = "fpab import old.json new.json -o imported",
    .options = {options},
    .settings_size = sizeof(struct import_settings),
    .min_operands = 1,
    .max_operands = 2,
    .run = run,
};
