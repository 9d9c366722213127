#include "analysis/report/report.h"
#include "analysis/pooled/evidence.h"
#include "analysis/study/load.h"
#include "analysis/trend/recent_nights.h"
#include "harness/cli/command.h"
#include "harness/suite/policy_file.h"

struct report_settings {
    const char *format;
    const char *policy;
    const char *baseline;
    double margin_pct;
    bool details;
};

static bool run(struct invocation *call, struct error *err)
{
    const struct report_settings *settings = call->settings;
    AUTO(strlist) names = {0};
    for (const struct report_format *known = report_formats; known->name; known++)
        strlist_add(&names, known->name);
    int format = 0;
    AUTO(evidence) evidence = {0};
    AUTO(policy) policy = POLICY_INIT;
    if (!option_choose(&format, "--format", settings->format, (const char *const *)names.items,
                       err) ||
        !policy_file_load(&policy, settings->policy, err))
        return false;
    const struct evidence_options reading = {.baseline = settings->baseline,
                                             .margin_pct = settings->margin_pct,
                                             .whole = report_formats[format].raw,
                                             .takes_check = !report_formats[format].decides ||
                                                            report_formats[format].of_check};
    if (!evidence_read(&evidence, &call->operands, &reading, err))
        return false;
    if (settings->baseline && report_formats[format].of_check &&
        !study_refuse_check(&evidence.sittings->study, evidence.sittings->dir, err))
        return false;
    if (report_formats[format].gates)
        recent_nights_find(&evidence, &policy);
    if (!evidence_pool(&evidence, &reading, err))
        return false;
    if (evidence.findings->study->plan.change && report_formats[format].of_check) {
        AUTO(check) check = check_of(evidence.findings);
        report_formats[format].of_check(&call->out, &check);
        return true;
    }
    report_formats[format].render(
        &call->out, evidence.findings,
        &(struct report_options){terminal_width(), settings->details,
                                 evidence_policy(&evidence, &policy, settings->policy),
                                 &(struct drain){invocation_print, call}});
    return true;
}

#define AT(member) offsetof(struct report_settings, member)

static const struct option options[] = {
    {"format", 0, OPTION_TEXT, AT(format), "FORMAT",
     "text (default), json, md, html, svg (the forest plot), csv, samples (raw, as CSV), junit, "
     "bencher or go"},
    {"policy", 0, OPTION_TEXT, AT(policy), "FILE",
     "the budgets by which md, html, svg, csv and junit decide"},
    {"baseline", 0, OPTION_TEXT, AT(baseline), "VARIANT",
     "compare with this variant (default: the first)"},
    {"details", 0, OPTION_FLAG, AT(details), NULL,
     "add the machine, sources, proofs and every metric to the text"},
    {"margin", 0, OPTION_PERCENT, AT(margin_pct), "PCT",
     "a change within this is negligible (default: as planned)"},
    {0},
};

const struct subcommand report_command = {
    .name = "report",
    .operands = "DIR...",
    .summary = "print a stored study, or many as replicates",
    .description =
        "Computes every figure afresh from the raw samples. It needs no builds, and works "
        "on any machine and on an unfinished study. A DIR is a study or a folder of "
        "studies. Several give each processor's figure, their mean, and the range for "
        "another processor.",
    .example = "fpab report lua-study --format html >lua.html",
    .options = {options},
    .settings_size = sizeof(struct report_settings),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
