#include <fnmatch.h>
#include <stdlib.h>

#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/decide/decision_output.h"
#include "analysis/decide/gate.h"
#include "analysis/decide/packaging_lines.h"
#include "analysis/trend/recent_nights.h"
#include "harness/cli/command.h"
#include "harness/cli/locate.h"
#include "harness/suite/bundle.h"
#include "harness/suite/original.h"
#include "harness/suite/policy_file.h"

struct decide_settings {
    const char *policy;
    const char *distro;
    const char *bundle;
    bool ticket;
    bool gate;
    struct strlist only;
    struct strlist audits;
};

/* The packages whose tickets are wanted, the most urgent first. */
struct chosen {
    struct decision *items; /* shallow copies */
    size_t count;
};

static void chosen_release(struct chosen *chosen)
{
    free(chosen->items);
}

static bool choose(struct chosen *chosen, const struct decisions *decisions,
                   const struct strlist *globs, struct error *err)
{
    AUTO(strlist) names = {0};
    AUTO(index) seen = {0};
    AUTO_FREE bool *matched = xcalloc(globs->count, sizeof(*matched));
    chosen->items = decisions_ranked(decisions);
    for (size_t i = 0; i < decisions->count; i++) {
        const char *name = chosen->items[i].target->record->name;
        bool is_named = !globs->count;
        if (index_set(&seen, name, i) == NOT_INDEXED)
            strlist_add(&names, name);
        for (size_t g = 0; g < globs->count; g++)
            if (fnmatch(globs->items[g], name, 0) == 0)
                matched[g] = is_named = true;
        if (is_named)
            chosen->items[chosen->count++] = chosen->items[i];
    }
    for (size_t g = 0; g < globs->count; g++) {
        AUTO_FREE char *hint = matched[g] ? NULL : text_suggest(globs->items[g], &names);
        if (hint)
            return error_set(err, "--only '%s' matches no package (%s)", globs->items[g], hint);
    }
    return true;
}

static void add_tickets(struct strbuf *out, const struct chosen *chosen,
                        const struct ticket_context *context)
{
    AUTO(advice_list) advice = advice_for_readers(context->decisions);
    for (size_t i = 0; i < chosen->count; i++) {
        AUTO_FREE char *ticket = ticket_text(&chosen->items[i], context, &advice);
        strbuf_printf(out, "%s%s", out->length ? "\n" TICKET_RULE "\n\n" : "", ticket);
    }
}

static void show_list(struct sections *sections, const struct strlist *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        sections_code(sections, "%s", lines->items[i])->depth = 1;
}

static bool make_bundle(struct sections *notes, const struct evidence *evidence,
                        const struct chosen *chosen, const struct ticket_context *context,
                        struct error *err)
{
    AUTO(strbuf) tickets = {0};
    AUTO(bundle_contents) contents = {0};
    add_tickets(&tickets, chosen, context);
    if (!bundle_write(&contents, evidence, context, chosen->items, chosen->count, &tickets, err))
        return false;
    sections_caption(notes,
                     "Wrote %s. Look at what it holds before you attach it:", context->bundle);
    show_list(notes, &contents.taken);
    if (contents.left_out.count)
        sections_caption(notes,
                         "It leaves out these, which a reader may need from you. A bundle holds "
                         "at most %d MiB of input files.",
                         MAX_INPUT_MIB);
    show_list(notes, &contents.left_out);
    return true;
}

static void offer_tickets(struct sections *notes, const struct ticket_context *context)
{
    AUTO_FREE char *command = ticket_command(context);
    if (context->decisions->count > 1)
        sections_caption(notes, "This prints each package's ticket, with its packaging lines (add "
                                "--only PACKAGE for one):");
    else
        sections_caption(notes, "This prints the ticket, with the packaging lines:");
    sections_code(notes, "%s", command);
}

/* What follows the result goes to standard error if the result is to be parsed or pasted. */
static bool answer(struct invocation *call, const struct evidence *evidence,
                   const struct ticket_context *context, const struct saved_audits *audits,
                   struct error *err)
{
    const struct decide_settings *settings = call->settings;
    bool is_json = call->format == FORMAT_JSON;
    bool with_tickets =
        settings->ticket || settings->distro || (settings->only.count && !settings->bundle);
    AUTO(chosen) chosen = {0};
    AUTO(sections) notes = {0};
    if (!choose(&chosen, context->decisions, &settings->only, err) ||
        (settings->bundle && !make_bundle(&notes, evidence, &chosen, context, err)))
        return false;
    if (is_json)
        decision_output_json(&call->out, context, audits, locate_study);
    else if (!settings->ticket && !settings->bundle)
        decision_output_text(&call->out, context, audits, locate_study, terminal_width());
    if (!is_json && (settings->bundle ? settings->ticket : with_tickets))
        add_tickets(&call->out, &chosen, context);
    if (settings->gate && !gate_judge(&notes, context->decisions))
        call->status = EXIT_GATE;
    if (!is_json && !with_tickets && !settings->bundle && !settings->gate && chosen.count)
        offer_tickets(&notes, context);
    sections_text(is_json || settings->ticket ? &call->advice : &call->out, &notes,
                  terminal_width());
    return true;
}

static bool run(struct invocation *call, struct error *err)
{
    const struct decide_settings *settings = call->settings;
    const struct strlist *dirs = &call->operands;
    int distro = -1;
    AUTO(policy) policy = POLICY_INIT;
    AUTO(evidence) evidence = {0};
    const struct evidence_options as_planned = {0};
    AUTO(saved_audits) audits = {0};
    if (settings->bundle && !text_fits("*[!/].@(tar.gz|tgz)", settings->bundle))
        return error_set(err, "--bundle '%s' is no name of a new file that ends in .tar.gz",
                         settings->bundle);
    if (!option_choose(&distro, "--distro", settings->distro, distribution_names, err) ||
        !policy_file_load(&policy, settings->policy, err) ||
        !saved_audits_load(&audits, &settings->audits, err) ||
        !evidence_read(&evidence, dirs, &as_planned, err))
        return false;
    recent_nights_find(&evidence, &policy);
    if (!evidence_pool(&evidence, &as_planned, err))
        return false;
    const struct policy *chosen = evidence_policy(&evidence, &policy, settings->policy);
    AUTO(decisions) decisions = decisions_of(evidence.findings, chosen);
    const struct ticket_context context = {.decisions = &decisions,
                                           .dirs = dirs,
                                           .study_dir = evidence.sittings->dir,
                                           .policy_file = settings->policy,
                                           .distro = settings->distro,
                                           .bundle = settings->bundle,
                                           .find_shipped = original_find_shipped};
    return answer(call, &evidence, &context, &audits, err);
}

#define AT(member) offsetof(struct decide_settings, member)

static const struct option options[] = {
    {"policy", 0, OPTION_TEXT, AT(policy), "FILE",
     "budgets, exceptions and how processors combine (default: the study's own, or 2% a package "
     "and 5% a workload on average over the processors)"},
    {"audit", 0, OPTION_LIST, AT(audits), "FILES",
     "the JSON of 'fpab audit', live, at rest or both: adds what each opt-out does to others"},
    {"ticket", 0, OPTION_FLAG, AT(ticket), NULL,
     "print only the tickets: each decision's text for a bug tracker"},
    {"distro", 0, OPTION_TEXT, AT(distro), "NAME",
     "word the decisions for fedora, rhel, ubuntu, debian, arch or nix, and add the tickets with "
     "its packaging lines (default: the distribution that the study was built for)"},
    {"only", 0, OPTION_LIST, AT(only), "GLOB",
     "the packages whose tickets to print or to bundle; all are still decided"},
    {"bundle", 0, OPTION_TEXT, AT(bundle), "FILE",
     "pack the tickets, the studies and up to 256 MiB of their input files into a new .tar.gz"},
    {"gate", 0, OPTION_FLAG, AT(gate), NULL,
     "exit with 1 unless each package is kept, or is listed in the policy's opted_out"},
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
    .example = "fpab decide lua-study --ticket --distro fedora",
    .options = {options},
    .formats = (const char *const[]){"text", "json", NULL},
    .settings_size = sizeof(struct decide_settings),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
