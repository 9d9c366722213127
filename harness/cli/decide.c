#include "analysis/decide/decision_output.h"
#include "analysis/decide/ticket.h"
#include "analysis/trend/recent_nights.h"
#include "harness/cli/command.h"
#include "harness/cli/locate.h"
#include "harness/suite/policy_file.h"

struct decide_settings {
    const char *policy;
    const char *distro;
    bool ticket;
    struct strlist audits;
};

static bool run(struct invocation *call, struct error *err)
{
    const struct decide_settings *settings = call->settings;
    const struct strlist *dirs = &call->operands;
    int distro = -1;
    AUTO(policy) policy = POLICY_INIT;
    AUTO(evidence) evidence = {0};
    const struct evidence_options as_planned = {0};
    AUTO(saved_audits) audits = {0};
    if (!option_choose(&distro, "--distro", settings->distro, ticket_distro_names, err) ||
        !policy_file_load(&policy, settings->policy, err) ||
        !saved_audits_load(&audits, &settings->audits, err) ||
        !evidence_read(&evidence, dirs, &as_planned, err))
        return false;
    recent_nights_find(&evidence, &policy);
    if (!evidence_pool(&evidence, &as_planned, err))
        return false;
    const struct policy *chosen = evidence_policy(&evidence, &policy, settings->policy);
    AUTO(decisions) decisions = decisions_of(evidence.findings, chosen);
    const struct ticket_context tickets = {&decisions, dirs, evidence.sittings->dir,
                                           settings->policy, settings->distro};
    if (call->format == FORMAT_JSON)
        decision_output_json(&call->out, &tickets, &audits, locate_study);
    else
        decision_output_text(&call->out, &tickets, &audits, locate_study, terminal_width());
    bool wanted = call->format != FORMAT_JSON && (settings->ticket || settings->distro);
    for (size_t i = 0; wanted && i < decisions.count; i++) {
        AUTO_FREE char *ticket = ticket_text(&decisions.items[i], &tickets);
        strbuf_printf(&call->out, "\n%s", ticket);
    }
    return true;
}

#define AT(member) offsetof(struct decide_settings, member)

static const struct option options[] = {
    {"policy", 0, OPTION_TEXT, AT(policy), "FILE",
     "budgets, exceptions and how processors combine (default: the study's own, or 2% a package "
     "and 5% a workload on the worst processor)"},
    {"audit", 0, OPTION_LIST, AT(audits), "FILES",
     "the JSON of 'fpab audit', live, at rest or both: adds what each opt-out does to others"},
    {"ticket", 0, OPTION_FLAG, AT(ticket), NULL, "print each decision's text for a bug tracker"},
    {"distro", 0, OPTION_TEXT, AT(distro), "NAME",
     "add the packaging lines for fedora, ubuntu, debian, arch or nix"},
    {"format", 0, OPTION_FORMAT, 0, "FORMAT", "text (default) or json"},
    {0},
};

const struct subcommand decide_command = {
    .name = "decide",
    .operands = "DIR...",
    .summary = "keep frame pointers or opt out, for each package",
    .description = "Judges each package against an overhead budget, with the chance of "
                   "any wrong decision held to the policy's confidence. For a package that is "
                   "undecided, it gives the command that would settle it. A DIR is a study or a "
                   "folder of studies; of nights, those since the last change count. A decision "
                   "that rests on one processor is provisional.",
    .example = "fpab decide lua-study --distro fedora",
    .options = {options},
    .formats = (const char *const[]){"text", "json", NULL},
    .settings_size = sizeof(struct decide_settings),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
