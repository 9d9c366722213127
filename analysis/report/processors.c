#include "analysis/report/processors.h"

#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/report/phrases.h"

enum { MAX_NAMED = 12 };

char *processors_headline(const struct mean *overall, bool follows_figure)
{
    const struct scope *scope = &overall->scope;
    AUTO_FREE char *interval = phrase_interval(&overall->figure.interval);
    AUTO_FREE char *elsewhere = phrase_interval(&scope->elsewhere);
    AUTO_FREE char *as_sample = phrase_interval(&overall->as_sample);
    struct strbuf out = {0};
    if (follows_figure)
        strbuf_puts(&out, "That");
    else
        strbuf_printf(&out, "%+.2f%% (%s)", overall->figure.interval.change_pct, interval);
    strbuf_printf(&out,
                  overall->parts == 1 ? " is this package's" : " is the mean of these %zu packages",
                  overall->parts);
    if (scope->processor_count > 1)
        strbuf_printf(&out, " over %zu processors. On another, it should fall in %s.",
                      scope->processor_count, elsewhere);
    else if (scope->processor_count && follows_figure)
        strbuf_puts(&out, " on one processor.");
    else if (scope->processor_count)
        strbuf_printf(&out, " on one processor (%s).", scope->processors->processor);
    else
        strbuf_puts(&out, ", of which no processor has all.");
    if (!isnan(overall->as_sample.low_pct))
        strbuf_printf(&out, " As a sample of packages, they give %s.", as_sample);
    return strbuf_take(&out);
}

char *processors_of_decision(const struct decision *decision)
{
    AUTO(strlist) each = {0};
    for (size_t i = 0; i < decision->processor_count; i++)
        strlist_take(&each, xasprintf("%s on %s", decision_names[decision->processors[i].kind],
                                      decision->processors[i].processor));
    AUTO_FREE char *list = strlist_join_some(&each, MAX_NAMED);
    if (!decision->mean)
        return xstrdup("This is provisional.");
    if (decision->processor_count == 1)
        return xasprintf("This is provisional: it rests on one processor (%s).",
                         decision->processors->processor);
    return xasprintf(
        "%sBy processor: %s.",
        decision->provisional ? "This is provisional: it rests on one processor. " : "", list);
}

static void add_rule(struct strbuf *out, const struct decisions *decisions)
{
    const struct policy *policy = decisions->policy;
    AUTO(strlist) fleet = {0};
    for (size_t i = 0; i < policy->weight_count; i++)
        strlist_take(&fleet,
                     xasprintf("%s: %g", policy->weights[i].processor, policy->weights[i].weight));
    AUTO_FREE char *weights = strlist_join(&fleet, "; ");
    bool without = false;
    for (size_t i = 0; i < decisions->count; i++)
        without |= decisions->items[i].rule != policy->combine;
    if (policy->combine == COMBINE_WEIGHTS)
        strbuf_printf(out, "Processors are combined by the weights of a fleet (%s)%s. ", weights,
                      without ? ", and by the worst on an architecture that it lacks" : "");
    else if (decisions->several)
        strbuf_puts(out,
                    policy->combine == COMBINE_MEAN
                        ? "Processors are combined by their mean, allowing for how they differ. "
                        : "The worst processor decides: a package keeps frame pointers only if "
                          "it does on each. ");
    if (decisions->findings->overall_count > 1)
        strbuf_puts(out, "Each architecture is decided by itself. ");
}

char *processors_of_decisions(const struct decisions *decisions)
{
    struct strbuf out = {0};
    add_rule(&out, decisions);
    AUTO(strlist) names = findings_processors(decisions->findings);
    if (names.count == 1)
        strbuf_printf(&out, "Every decision is provisional: it rests on one processor (%s).",
                      names.items[0]);
    else if (decisions->provisional)
        strbuf_puts(&out, decisions->provisional == decisions->count
                              ? "Every decision is provisional: it rests on one processor."
                              : "A provisional decision rests on one processor.");
    return text_chomp(strbuf_take(&out));
}

json *processors_range(const struct interval *interval)
{
    if (isnan(interval->low_pct))
        return json_string(NULL);
    json *range = json_object();
    json_set(range, "low_pct", json_number(interval->low_pct));
    json_set(range, "high_pct", json_number(interval->high_pct));
    return range;
}

void processors_put(json *object, const struct scope *scope)
{
    json_set(object, "replicates", json_number((double)scope->replicates));
    json *list = json_set(object, "processors", json_array());
    for (size_t i = 0; scope->replicates && i < scope->processor_count; i++) {
        json *item = json_push(list, json_object());
        json_set(item, "processor", json_string(scope->processors[i].processor));
        json_set(item, "replicates", json_number((double)scope->processors[i].replicates));
        phrase_fields(item, scope->processors[i].interval);
    }
    json_set(object, "elsewhere", processors_range(&scope->elsewhere));
}

void by_processor_add(struct by_processor *all, char *label, const struct scope *scope)
{
    strlist_take(&all->labels, label);
    for (size_t i = 0; i < all->names.count; i++) {
        const struct processor_figure *own = scope_find(scope, all->names.items[i]);
        strlist_take(&all->cells, phrase_reach(own ? &own->interval : &NO_INTERVAL));
    }
}

struct by_processor by_processor_figures(const struct findings *findings, size_t side)
{
    struct by_processor all = {.names = findings_processors(findings)};
    for (size_t t = 0; t < findings->target_count; t++) {
        const struct target_findings *target = &findings->targets[t];
        for (size_t w = 0; w < target->workload_count; w++)
            by_processor_add(&all, xstrdup(target->workloads[w].label),
                             &findings_primary(&target->workloads[w], side)->scope);
        if (target->means[side].parts > 1)
            by_processor_add(&all, xasprintf("%s geomean", target->label),
                             &target->means[side].scope);
    }
    for (size_t i = 0; i < findings->overall_count; i++)
        if (findings->overalls[i].means[side].parts > 1)
            by_processor_add(&all,
                             findings_name(findings, "suite geomean", findings->overalls[i].arch),
                             &findings->overalls[i].means[side].scope);
    return all;
}

struct by_processor by_processor_decisions(const struct decisions *decisions,
                                           const struct decision *ranked, size_t count)
{
    struct by_processor all = {.names = findings_processors(decisions->findings)};
    for (const struct decision *decision = ranked; decision < ranked + count; decision++) {
        strlist_add(&all.labels, decision->target->label);
        for (size_t i = 0; i < all.names.count; i++) {
            const struct decision *own = decision_on(decision, all.names.items[i]);
            AUTO_FREE char *change = own ? phrase_change(&own->overall) : NULL;
            strlist_take(&all.cells, own ? xasprintf("%s %s", decision_names[own->kind], change)
                                         : xstrdup("-"));
        }
    }
    return all;
}

struct table by_processor_table(const struct by_processor *all, const char *heading, size_t first)
{
    static const char *const alignments[PROCESSOR_COLUMNS + 1] = {"l",    "lr",    "lrr",
                                                                  "lrrr", "lrrrr", "lrrrrr"};
    size_t count = MIN(all->names.count - first, PROCESSOR_COLUMNS);
    struct table table = {.alignment = alignments[count]};
    table_add(&table, "%s", heading);
    for (size_t i = first; i < first + count; i++)
        table_add(&table, "P%zu", i + 1);
    for (size_t row = 0; row < all->labels.count; row++) {
        table_add(&table, "%s", all->labels.items[row]);
        for (size_t i = first; i < first + count; i++)
            table_add(&table, "%s", all->cells.items[row * all->names.count + i]);
    }
    return table;
}

void by_processor_render(struct strbuf *out, const struct by_processor *all, const char *heading,
                         size_t width)
{
    for (size_t i = 0; i < all->names.count; i++) {
        AUTO_FREE char *lead = xasprintf("  P%zu%s", i + 1, i < 9 ? "  " : " ");
        paragraph_render(out, lead, all->names.items[i], width);
    }
    for (size_t first = 0; first < all->names.count; first += PROCESSOR_COLUMNS) {
        AUTO(table) table = by_processor_table(all, heading, first);
        strbuf_putc(out, '\n');
        table_render(&table, out, width);
    }
}

void by_processor_release(struct by_processor *all)
{
    strlist_release(&all->names);
    strlist_release(&all->labels);
    strlist_release(&all->cells);
}
