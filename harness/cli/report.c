#include "analysis/report/report.h"
#include "analysis/pooled/evidence.h"
#include "harness/cli/command_line.h"
#include "harness/cli/terminal.h"
#include "harness/suite/policy_file.h"

struct settings {
    const char *format;
    const char *policy;
    const char *baseline;
    double margin_pct;
    bool details;
};

static int run(const struct cli_command *command, char **args)
{
    struct settings settings = {.format = report_formats[0].name};
    AUTO(strlist) operands = {0};
    int status;
    if (!command_line_parse(command, args, &settings, &operands, &status))
        return status;
    AUTO(strlist) names = {0};
    for (const struct report_format *known = report_formats; known->name; known++)
        strlist_add(&names, known->name);
    int format;
    struct error err;
    AUTO(evidence) evidence = {0};
    AUTO(policy) policy = POLICY_INIT;
    if (!command_line_choose(&format, "--format", settings.format, (const char *const *)names.items,
                             &err) ||
        !policy_file_load(&policy, settings.policy, &err) ||
        !evidence_load(&evidence, &operands,
                       &(struct evidence_options){settings.baseline, settings.margin_pct,
                                                  report_formats[format].raw},
                       &err))
        return terminal_fail(&err, EXIT_USAGE);
    AUTO(strbuf) out = {0};
    report_formats[format].render(
        &out, evidence.findings,
        &(struct report_options){terminal_width(), settings.details,
                                 evidence_policy(&evidence, &policy, settings.policy)});
    return terminal_print(&out);
}

static const struct option options[] = {
    {"format", 0, OPTION_TEXT, offsetof(struct settings, format), "FORMAT",
     "text (default), json, md, html, svg (the forest plot), csv, samples (raw, as CSV), junit, "
     "bencher or go"},
    {"policy", 0, OPTION_TEXT, offsetof(struct settings, policy), "FILE",
     "the budgets by which md, html and svg decide"},
    {"baseline", 0, OPTION_TEXT, offsetof(struct settings, baseline), "VARIANT",
     "compare with this variant (default: the first)"},
    {"details", 0, OPTION_FLAG, offsetof(struct settings, details), NULL,
     "add the machine, sources, proofs and every metric to the text"},
    {"margin", 0, OPTION_PERCENT, offsetof(struct settings, margin_pct), "PCT",
     "a change within this is negligible (default: as planned)"},
    {0},
};

const struct cli_command report_command = {
    .name = "report",
    .operands = "DIR...",
    .summary = "print a stored study, or many as replicates",
    .description =
        "Computes every figure afresh from the raw samples. It needs no builds, and works "
        "on any machine and on an unfinished study. A DIR is a study or a folder of "
        "studies. Several give each processor's figure, their mean, and the range for "
        "another processor.",
    .example = "fpab report lua-study --format html >lua.html",
    .options = options,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
