#include "analysis/trend/trend.h"
#include "analysis/trend/summary.h"
#include "analysis/trend/trend_output.h"
#include "harness/cli/command.h"
#include "harness/suite/locations.h"
#include "harness/suite/policy_file.h"

struct trend_settings {
    const char *policy;
    bool gate;
    bool strict;
};

static bool run(struct invocation *call, struct error *err)
{
    static trend_renderer *const renderers[] = {trend_text, trend_json, trend_markdown, trend_html};
    const struct trend_settings *settings = call->settings;
    if (settings->strict && !settings->gate)
        return error_set(err, "--strict needs --gate");
    AUTO(policy) policy = POLICY_INIT;
    AUTO(nights) nights = {0};
    if (!policy_file_load(&policy, settings->policy, err) ||
        !nights_load(&nights, &call->operands, err))
        return false;
    AUTO(trend) trend = trend_of(nights.items, nights.count, &policy);
    trend_find_gaps(&trend, &policy, time(NULL));
    trend_add_bisect_commands(&trend, locations_resolve);
    enum gate gate = settings->strict ? GATE_STRICT : settings->gate ? GATE_PLAIN : GATE_NONE;
    renderers[call->format](&call->out, &trend,
                            &(struct trend_output_options){terminal_width(), gate});
    if ((gate && (trend.alarms || trend.unfetched)) || (gate == GATE_STRICT && trend.gap_count))
        call->status = EXIT_GATE;
    return true;
}

#define AT(member) offsetof(struct trend_settings, member)

static const struct option options[] = {
    {"format", 0, OPTION_FORMAT, 0, "FORMAT", "text (default), json, md or html"},
    {"policy", 0, OPTION_TEXT, AT(policy), "FILE",
     "budgets, and the changes that are acknowledged"},
    {"gate", 0, OPTION_FLAG, AT(gate), NULL,
     "exit with 1 on a new regression, a budget newly broken, or a source that could not be "
     "fetched"},
    {"strict", 0, OPTION_FLAG, AT(strict), NULL,
     "and on a failing, vanished, unfinished or doubtful workload, lost frames, or a stale newest "
     "night"},
    {0},
};

const struct subcommand trend_command = {
    .name = "trend",
    .operands = "DIR...",
    .summary = "follow the overhead over many studies, and find its changes",
    .description = "Finds the nights on which a workload's overhead changed, and says what else "
                   "changed then. An alarm on a git source comes with the command that finds its "
                   "commit. A DIR is a study or a folder of studies.",
    .example = "fpab trend nights --gate --strict --policy policy.yaml",
    .options = {options},
    .formats = (const char *const[]){"text", "json", "md", "html", NULL},
    .settings_size = sizeof(struct trend_settings),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
