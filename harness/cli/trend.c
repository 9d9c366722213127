#include "analysis/trend/history.h"
#include "analysis/trend/lapses.h"
#include "analysis/trend/leads.h"
#include "analysis/trend/nights.h"
#include "harness/cli/command_line.h"
#include "harness/cli/terminal.h"
#include "harness/suite/locations.h"
#include "harness/suite/policy_file.h"

struct settings {
    const char *format;
    const char *policy;
    bool gate;
    bool strict;
};

static int run(const struct cli_command *command, char **args)
{
    static history_renderer *const renderers[] = {history_text, history_json, history_markdown,
                                                  history_html};
    struct settings settings = {.format = "text"};
    AUTO(strlist) dirs = {0};
    int status, format;
    if (!command_line_parse(command, args, &settings, &dirs, &status))
        return status;
    AUTO(policy) policy = POLICY_INIT;
    AUTO(nights) nights = {0};
    struct error err = {.text = "--strict needs --gate"};
    if ((settings.strict && !settings.gate) ||
        !command_line_choose(&format, "--format", settings.format,
                             (const char *const[]){"text", "json", "md", "html", NULL}, &err) ||
        !policy_file_load(&policy, settings.policy, &err) || !nights_load(&nights, &dirs, &err))
        return terminal_fail(&err, EXIT_USAGE);
    AUTO(trend) trend = trend_of(nights.items, nights.count, &policy);
    lapses_find(&trend, &policy, time(NULL));
    leads_find(&trend, locations_mend);
    enum gate gate = settings.strict ? GATE_STRICT : settings.gate ? GATE_PLAIN : GATE_NONE;
    AUTO(strbuf) out = {0};
    renderers[format](&out, &trend, &(struct history_options){terminal_width(), gate});
    status = terminal_print(&out);
    return (gate && (trend.alarms || trend.unfetched)) || (gate == GATE_STRICT && trend.lapse_count)
               ? EXIT_GATE
               : status;
}

static const struct option options[] = {
    {"format", 0, OPTION_TEXT, offsetof(struct settings, format), "FORMAT",
     "text (default), json, md or html"},
    {"policy", 0, OPTION_TEXT, offsetof(struct settings, policy), "FILE",
     "budgets, and the changes that are acknowledged"},
    {"gate", 0, OPTION_FLAG, offsetof(struct settings, gate), NULL,
     "exit with 1 on a new regression, a budget newly broken, or a source that could not be "
     "fetched"},
    {"strict", 0, OPTION_FLAG, offsetof(struct settings, strict), NULL,
     "and on a failing, vanished, unfinished or doubtful workload, lost frames, or a stale newest "
     "night"},
    {0},
};

const struct cli_command trend_command = {
    .name = "trend",
    .operands = "DIR...",
    .summary = "follow the overhead over many studies, and find its changes",
    .description = "Finds the nights on which a workload's overhead changed, and says what else "
                   "changed then. An alarm on a git source comes with the command that finds its "
                   "commit. A DIR is a study or a folder of studies.",
    .example = "fpab trend nights --gate --strict --policy policy.yaml",
    .options = options,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
