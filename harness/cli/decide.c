#include "analysis/decide/decision_output.h"
#include "analysis/decide/distro.h"
#include "analysis/trend/present.h"
#include "harness/cli/command_line.h"
#include "harness/cli/terminal.h"
#include "harness/suite/policy_file.h"

struct settings {
    const char *policy;
    const char *distro;
    const char *format;
    struct strlist audits;
};

static void settings_release(struct settings *settings)
{
    strlist_release(&settings->audits);
}

static int run(const struct cli_command *command, char **args)
{
    AUTO(settings) settings = {.format = "text"};
    AUTO(strlist) operands = {0};
    int status, as_json, distro = -1;
    if (!command_line_parse(command, args, &settings, &operands, &status))
        return status;
    AUTO(policy) policy = POLICY_INIT;
    AUTO(evidence) evidence = {0};
    const struct evidence_options as_planned = {0};
    AUTO(saved_audits) audits = {0};
    struct error err = {.text = "--distro gives text (remove --format)"};
    if (!command_line_choose(&as_json, "--format", settings.format,
                             (const char *const[]){"text", "json", NULL}, &err) ||
        (settings.distro && (as_json || !command_line_choose(&distro, "--distro", settings.distro,
                                                             distro_names, &err))) ||
        !policy_file_load(&policy, settings.policy, &err) ||
        !saved_audits_load(&audits, &settings.audits, &err) ||
        !evidence_read(&evidence, &operands, &as_planned, &err))
        return terminal_fail(&err, EXIT_USAGE);
    present_find(&evidence, &policy);
    if (!evidence_pool(&evidence, &as_planned, &err))
        return terminal_fail(&err, EXIT_USAGE);
    AUTO(decisions)
    decisions =
        decisions_of(evidence.findings, evidence_policy(&evidence, &policy, settings.policy));
    const char *dir = evidence.count == 1   ? evidence.sittings->dir
                      : operands.count == 1 ? operands.items[0]
                                            : NULL;
    AUTO(strbuf) out = {0};
    if (as_json)
        decision_output_json(&out, &decisions, &audits, dir);
    else
        decision_output_text(&out, &decisions, &audits, dir, terminal_width());
    if (distro >= 0)
        distro_render(&out, &decisions, (size_t)distro, terminal_width());
    return terminal_print(&out);
}

static const struct option options[] = {
    {"policy", 0, OPTION_TEXT, offsetof(struct settings, policy), "FILE",
     "budgets, exceptions and how processors combine (default: the study's own, or 2% a package "
     "and 5% a workload on the worst processor)"},
    {"audit", 0, OPTION_LIST, offsetof(struct settings, audits), "FILES",
     "the JSON of 'fpab audit', live, at rest or both: adds what each opt-out does to others"},
    {"distro", 0, OPTION_TEXT, offsetof(struct settings, distro), "NAME",
     "add the packaging lines for fedora, ubuntu, debian, arch or nix"},
    {"format", 0, OPTION_TEXT, offsetof(struct settings, format), "FORMAT",
     "text (default) or json"},
    {0},
};

const struct cli_command decide_command = {
    .name = "decide",
    .operands = "DIR...",
    .summary = "keep frame pointers or opt out, for each package",
    .description = "Judges each package against an overhead budget, with the chance of "
                   "any wrong decision held to the policy's confidence. For a package that is "
                   "undecided, it gives the command that would settle it. A DIR is a study or a "
                   "folder of studies; of nights, those since the last change count. A decision "
                   "that rests on one processor is provisional.",
    .example = "fpab decide lua-study --distro fedora",
    .options = options,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
