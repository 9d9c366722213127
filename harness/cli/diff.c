#include "analysis/pooled/evidence.h"
#include "analysis/trend/difference_output.h"
#include "harness/cli/command_line.h"
#include "harness/cli/terminal.h"

struct settings {
    const char *format;
    double margin_pct;
};

static bool load(struct evidence *evidence, char *dir, struct error *err)
{
    return evidence_load(evidence, &(struct strlist){&dir, 1}, &(struct evidence_options){0}, err);
}

static int run(const struct cli_command *command, char **args)
{
    struct settings settings = {.format = "text"};
    AUTO(strlist) operands = {0};
    int status, as_json;
    if (!command_line_parse(command, args, &settings, &operands, &status))
        return status;
    AUTO(evidence) before = {0};
    AUTO(evidence) after = {0};
    struct error err;
    if (!command_line_choose(&as_json, "--format", settings.format,
                             (const char *const[]){"text", "json", NULL}, &err) ||
        !load(&before, operands.items[0], &err) || !load(&after, operands.items[1], &err))
        return terminal_fail(&err, EXIT_USAGE);
    AUTO(difference)
    difference =
        difference_of(before.findings, after.findings,
                      settings.margin_pct > 0 ? settings.margin_pct : before.findings->margin_pct);
    AUTO(strbuf) out = {0};
    if (as_json)
        difference_json(&out, &difference);
    else
        difference_text(&out, &difference, (const char *const *)operands.items, terminal_width());
    return terminal_print(&out);
}

static const struct option options[] = {
    {"format", 0, OPTION_TEXT, offsetof(struct settings, format), "FORMAT",
     "text (default) or json"},
    {"margin", 0, OPTION_PERCENT, offsetof(struct settings, margin_pct), "PCT",
     "a change within this is negligible (default: as A was planned)"},
    {0},
};

const struct cli_command diff_command = {
    .name = "diff",
    .operands = "DIR_A DIR_B",
    .summary = "say how the cost changed between two bodies of evidence",
    .description = "Gives each workload's change in cost from A to B, with its interval, and names "
                   "what differs between them, such as the compiler or the package's release. Each "
                   "DIR is a study or a folder of studies. Like is compared with like: the same "
                   "processor, wherever both have it.",
    .example = "fpab diff gcc-12-study gcc-14-study",
    .options = options,
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
