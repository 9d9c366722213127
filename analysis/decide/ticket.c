#include "analysis/decide/ticket.h"

#include <string.h>

#include "analysis/base/text.h"
#include "analysis/decide/decision_words.h"
#include "analysis/pooled/replicates.h"
#include "analysis/render/sections.h"
#include "analysis/study/command_line.h"
#include "analysis/wording/figures.h"

#define BOTH_FLAGS "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer"

const char *const ticket_distro_names[] = {"fedora", "ubuntu", "debian", "arch", "nix", NULL};

/* In the order of those names. docs/reviewers.md says what each was checked against. */
static const struct packaging_advice {
    bool on_by_default;
    const char *place;
    const char *lines; /* that depart from the default */
    const char *also;
} advice_by_distro[] = {
    {true, "at the top of the spec file", "%undefine _include_frame_pointers",
     " Make the bug block the IncludeFramePointers tracker."},
    {true, "in debian/rules, before the build flags are read",
     "export DEB_CFLAGS_MAINT_STRIP += " BOTH_FLAGS
     "\nexport DEB_CXXFLAGS_MAINT_STRIP += " BOTH_FLAGS "",
     ""},
    {false, "in debian/rules, before the build flags are read",
     "export DEB_CFLAGS_MAINT_APPEND += -fno-omit-frame-pointer\nexport DEB_CXXFLAGS_MAINT_APPEND "
     "+= -fno-omit-frame-pointer\n"
     "ifneq (,$(filter amd64 arm64,$(shell dpkg-architecture -qDEB_HOST_ARCH)))\n"
     "export DEB_CFLAGS_MAINT_APPEND += -mno-omit-leaf-frame-pointer\nexport "
     "DEB_CXXFLAGS_MAINT_APPEND += -mno-omit-leaf-frame-pointer\nendif",
     ""},
    {true, "at the start of build() in the PKGBUILD",
     "CFLAGS=${CFLAGS/" BOTH_FLAGS "/}\nCXXFLAGS=${CXXFLAGS/" BOTH_FLAGS "/}", ""},
    {true, "in the derivation", "env.NIX_CFLAGS_COMPILE = \"-fomit-frame-pointer\";", ""},
};

/* The newest study of the package, and its record there. */
struct newest {
    const struct study *study;
    const struct target_record *target;
    size_t side; /* that is judged */
};

static struct newest newest_of(const struct decision *decision, const struct decisions *decisions)
{
    const struct workload_replicates *replicates = decision->worst->replicates;
    if (!replicates)
        return (struct newest){decisions->findings->study, decision->target->record,
                               decisions->side};
    const struct replicate *last = &replicates->items[replicates->count - 1];
    return (struct newest){&last->sitting->study, last->target->record,
                           last->map.places[decisions->side]};
}

static void add_item(struct sections *sections, const char *title, char *owned)
{
    AUTO_FREE char *text = owned;
    sections_item(sections, "%s: %s", title, text)->depth = 1;
}

static char *describe_cost(const struct decision *decision, const struct decisions *decisions)
{
    const struct target_findings *target = decision->target;
    const struct interval *cost =
        decision->rule == COMBINE_WEIGHTS ? &decision->overall : &decision->mean->figure.interval;
    AUTO_FREE char *grounds = describe_decision(decision, decisions);
    bool overrides = target->record->build_count && target->record->builds->own_frame_flags.count;
    return xasprintf(
        "Frame pointers change the time of %s by %+.2f%%%s (%zu workload%s, %zu pairs of runs over "
        "random layouts, with the flag proven from the binaries). %s%s",
        target->label, cost->change_pct,
        decision->processor_count > 1 ? " in the mean over processors" : "", target->workload_count,
        target->workload_count == 1 ? "" : "s", decision->mean->figure.pairs, grounds,
        overrides ? " Its build passes a frame-pointer flag of its own, which must be changed too."
                  : "");
}

static char *describe_processors(const struct decision *decision, struct newest newest)
{
    const struct machine *machine = target_machine(newest.study, newest.target);
    AUTO(strlist) each = {0};
    for (size_t i = 0; i < decision->processor_count; i++) {
        const struct decision *own = &decision->processors[i];
        strlist_take(&each, xasprintf("%s on %s (%s)", decision_names[own->kind], own->processor,
                                      format_range(own->overall).text));
    }
    AUTO_FREE char *list = strlist_join(&each, ", ");
    if (decision->processor_count == 1)
        return xasprintf("%s. This is provisional: it rests on one processor (%s).",
                         text_or_unknown(machine->cpu_model), decision->processors->processor);
    return xasprintf("%s.%s", list,
                     decision->provisional ? " This is provisional: it rests on one processor."
                                           : "");
}

static char *describe_build(struct newest newest)
{
    size_t side = newest.side;
    const struct target_record *target = newest.target;
    const struct machine *machine = target_machine(newest.study, target);
    if (side >= target->build_count)
        return xstrdup("not recorded, as fpab did not build it.");
    AUTO_FREE char *flags = strlist_join(&target->builds[side].base_flags, " ");
    return xasprintf("%s%s%s, on %s.", text_or_unknown(target->builds[side].compiler),
                     *flags ? ", with " : "", flags,
                     target->root ? target->root->release : text_or_unknown(machine->os));
}

/* Without a profile, the binaries still tell which functions would break a walk. */
static char *describe_loss(const struct decision *decision, size_t side)
{
    char *profiled = describe_profile_loss(decision, side);
    const struct workload_record *record = decision->worst->record;
    if (profiled || side >= record->side_count)
        return profiled ? profiled : xstrdup("not measured ('fpab profile' does that).");
    struct census without = side_record_total(&record->sides[0], NULL),
                  with = side_record_total(&record->sides[side], NULL);
    double all = fmax(1, (double)census_functions(&without));
    return xasprintf(
        "With frame pointers %.0f%% of its functions have a frame, and without them "
        "%.0f%%; %.0f%% then reuse the register, which breaks every stack through them. "
        "No profile was taken; 'fpab profile' counts the stacks.",
        100 * (double)with.framed / fmax(1, (double)census_functions(&with)),
        100 * (double)without.framed / all, 100 * (double)without.reused / all);
}

static bool needs_suite(const struct plan *plan)
{
    for (size_t i = 0; i < plan->suites.count; i++)
        if (strpbrk(plan->suites.items[i], "/."))
            return true;
    return false;
}

static void add_ticket(struct sections *sections, const struct decision *decision,
                       const struct decisions *decisions)
{
    struct newest newest = newest_of(decision, decisions);
    AUTO_FREE char *cost = describe_cost(decision, decisions);
    AUTO_FREE char *command = command_line_for_target(newest.study, newest.target);
    sections_caption(sections, "For the ticket:");
    sections_say(sections, "%s", cost)->depth = 1;
    if (newest.target->source.version)
        add_item(sections, "Version", xstrdup(newest.target->source.version));
    add_item(sections, "Processors", describe_processors(decision, newest));
    add_item(sections, "Compiler", describe_build(newest));
    add_item(sections, "What profiles lose", describe_loss(decision, decisions->side));
    sections_caption(
        sections, "To repeat it%s:", needs_suite(&newest.study->plan) ? " (attach the suite)" : "")
        ->depth = 1;
    sections_code(sections, "%s", command);
}

char *ticket_text(const struct decision *decision, const struct ticket_context *context)
{
    AUTO(sections) sections = {0};
    sections_say(&sections, "%s: %s", decision->target->label, decision_names[decision->kind]);
    if (context->distro && decision->kind != DECISION_UNDECIDED) {
        const struct packaging_advice *distro =
            &advice_by_distro[text_index(context->distro, ticket_distro_names)];
        sections_caption(&sections, "To turn frame pointers %s, add this %s.%s",
                         distro->on_by_default ? "off" : "on", distro->place, distro->also);
        sections_code(&sections, "%s", distro->lines);
    }
    if (decision->worst && decision->processor_count)
        add_ticket(&sections, decision, context->decisions);
    struct strbuf out = {0};
    sections_text(&out, &sections, 80);
    return strbuf_take(&out);
}

char *ticket_command(const struct ticket_context *context)
{
    AUTO(strlist) words = {0};
    STRLIST_ADD(&words, "fpab", "decide");
    strlist_extend(&words, context->dirs);
    if (context->policy_file)
        STRLIST_ADD(&words, "--policy", context->policy_file);
    strlist_add(&words, "--ticket");
    for (size_t i = 0; i < words.count; i++)
        string_replace(&words.items[i], text_shell_word(words.items[i]));
    return strlist_join(&words, " ");
}
