#include "analysis/pooled/evidence.h"
#include "analysis/trend/difference_output.h"
#include "harness/cli/command.h"

struct diff_settings {
    double margin_pct;
};

static bool run(struct invocation *call, struct error *err)
{
    const struct diff_settings *settings = call->settings;
    char **dirs = call->operands.items;
    AUTO(evidence) before = {0};
    AUTO(evidence) after = {0};
    const struct evidence_options as_planned = {0};
    if (!evidence_load(&before, &(struct strlist){&dirs[0], 1}, &as_planned, err) ||
        !evidence_load(&after, &(struct strlist){&dirs[1], 1}, &as_planned, err))
        return false;
    double margin_pct =
        settings->margin_pct > 0 ? settings->margin_pct : before.findings->margin_pct;
    AUTO(difference) difference = difference_of(before.findings, after.findings, margin_pct);
    if (call->format == FORMAT_JSON)
        difference_json(&call->out, &difference);
    else
        difference_text(&call->out, &difference, (const char *const *)dirs, terminal_width());
    return true;
}

static const struct option options[] = {
    {"format", 0, OPTION_FORMAT, 0, "FORMAT", "text (default) or json"},
    {"margin", 0, OPTION_PERCENT, offsetof(struct diff_settings, margin_pct), "PCT",
     "a change within this is negligible (default: as A was planned)"},
    {0},
};

const struct subcommand diff_command = {
    .name = "diff",
    .operands = "DIR_A DIR_B",
    .summary = "say how the cost changed between two bodies of evidence",
    .description = "Gives each workload's change in cost from A to B, with its interval, and names "
                   "what differs between them, such as the compiler or the package's release. Each "
                   "DIR is a study or a folder of studies. Like is compared with like: the same "
                   "processor, wherever both have it.",
    .example = "fpab diff gcc-12-study gcc-14-study",
    .options = {options},
    .formats = (const char *const[]){"text", "json", NULL},
    .settings_size = sizeof(struct diff_settings),
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
