#include "analysis/decide/ticket.h"

#include <string.h>

#include "analysis/base/text.h"
#include "analysis/pooled/replicates.h"
#include "analysis/proof/repeat.h"
#include "analysis/render/table.h"
#include "analysis/report/phrases.h"
#include "analysis/report/processors.h"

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

static void add_item(struct strbuf *out, const char *lead, char *owned, size_t width)
{
    AUTO_FREE char *text = owned;
    AUTO_FREE char *line = xasprintf("%s: %s", lead, text);
    paragraph_render(out, "  - ", line, width);
}

static char *describe_cost(const struct decision *decision, const struct decisions *decisions)
{
    const struct target_findings *target = decision->target;
    const struct interval *cost =
        decision->rule == COMBINE_WEIGHTS ? &decision->overall : &decision->mean->figure.interval;
    AUTO_FREE char *grounds = phrase_decision(decision, decisions);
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
        AUTO_FREE char *interval = phrase_interval(&own->overall);
        strlist_take(
            &each, xasprintf("%s on %s (%s)", decision_names[own->kind], own->processor, interval));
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
    char *profiled = phrase_loss(decision, side);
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

void ticket_render(struct strbuf *out, const struct decision *decision,
                   const struct decisions *decisions, size_t width)
{
    struct newest newest = newest_of(decision, decisions);
    const struct source_record *source = &newest.target->source;
    AUTO_FREE char *cost = describe_cost(decision, decisions);
    AUTO_FREE char *command = repeat_target(newest.study, newest.target);
    AUTO_FREE char *printable = text_printable(command);
    paragraph_render(out, "  ", cost, width);
    if (source->version)
        add_item(out, "Version", xstrdup(source->version), width);
    add_item(out, "Processors", describe_processors(decision, newest), width);
    add_item(out, "Compiler", describe_build(newest), width);
    add_item(out, "What profiles lose", describe_loss(decision, decisions->side), width);
    strbuf_printf(out, "  To repeat it%s:\n    %s\n",
                  needs_suite(&newest.study->plan) ? " (attach the suite)" : "", printable);
}
