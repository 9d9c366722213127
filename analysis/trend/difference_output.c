#include "analysis/trend/difference_output.h"

#include "analysis/base/text.h"
#include "analysis/pooled/identity.h"
#include "analysis/render/remarks.h"
#include "analysis/report/phrases.h"
#include "analysis/report/processors.h"
#include "analysis/study/processor.h"
#include "analysis/wording/sentences.h"

enum { MAX_NAMED = 8 };

static const char *const words[] = {[VERDICT_INCONCLUSIVE] = "inconclusive",
                                    [VERDICT_NEGLIGIBLE] = "negligible",
                                    [VERDICT_SLOWER] = "rose",
                                    [VERDICT_FASTER] = "fell"};

static char *label_of(const struct difference *difference, const struct change *change)
{
    const struct findings *before = difference->bodies[0];
    return before->side_count > 2
               ? xasprintf("%s under '%s'", change->label, findings_label(before, change->sides[0]))
               : xstrdup(change->label);
}

static void remark(struct remarks *remarks, const struct difference *difference,
                   const struct change *change, const char *lead, const struct note *note)
{
    AUTO_FREE char *own = sentence_of(note);
    AUTO_FREE char *label = label_of(difference, change);
    remarks_add(remarks, xasprintf("%s%s", lead, own), label);
}

static void render_remarks(struct strbuf *out, const struct remarks *remarks, size_t width)
{
    for (size_t i = 0; i < remarks->count; i++) {
        AUTO_FREE char *subject = strlist_join_some(&remarks->items[i].labels, MAX_NAMED);
        AUTO_FREE char *text = xasprintf("%s: %s", subject, remarks->items[i].sentence);
        paragraph_render(out, "- ", text, width);
    }
}

static void render_processors(struct strbuf *out, const struct difference *difference, size_t width)
{
    AUTO(by_processor) each = {0};
    for (size_t i = 0; i < difference->count; i++)
        for (size_t p = 0; p < difference->changes[i].scope.processor_count; p++)
            strlist_add_unique(&each.names, difference->changes[i].scope.processors[p].processor);
    processors_sort(&each.names);
    if (each.names.count == 1) {
        AUTO_FREE char *text = xasprintf(
            "This holds on one processor (%s).%s%s", each.names.items[0],
            text_ends_with(each.names.items[0], MODEL_UNKNOWN)
                ? " That may be two, and the change theirs."
                : "",
            difference->one_sitting
                ? " With one sitting of each, the intervals leave out how sittings differ. The "
                  "verdicts allow for that."
                : "");
        strbuf_putc(out, '\n');
        paragraph_render(out, "", text, width);
    }
    if (each.names.count < 2)
        return;
    for (size_t i = 0; i < difference->count; i++)
        by_processor_add(&each, label_of(difference, &difference->changes[i]),
                         &difference->changes[i].scope);
    strbuf_puts(out, "\nThose are means over the processors that both have. The change on each:\n");
    by_processor_render(out, &each, "workload", width);
}

void difference_text(struct strbuf *out, const struct difference *difference,
                     const char *const *names, size_t width)
{
    AUTO_FREE char *heading =
        xasprintf("How the cost changed from A (%s) to B (%s), in points. Positive is worse; "
                  "negligible is within %g.",
                  names[0], names[1], difference->margin_pct);
    AUTO(table) table = {.alignment = "lrrrrl"};
    AUTO(remarks) remarks = {0};
    STRLIST_ADD(&table.cells, "workload", "A", "B", "change", "95% interval", "verdict");
    for (size_t row = 0; row < difference->count; row++) {
        const struct change *change = &difference->changes[row];
        strlist_take(&table.cells, label_of(difference, change));
        for (size_t i = 0; i < 2; i++)
            strlist_take(&table.cells, phrase_change(&change->costs[i]));
        table_add_number(&table, "%+.2f", change->figure.interval.change_pct);
        strlist_take(&table.cells, phrase_interval(&change->figure.interval));
        strlist_add(&table.cells, change->figure.pairs ? words[change->figure.verdict] : "-");
        for (size_t i = 0; i < change->differences.count; i++)
            remark(&remarks, difference, change, "in B, ", &change->differences.items[i]);
        if (change->reason)
            remark(&remarks, difference, change, "", change->reason);
    }
    paragraph_render(out, "", heading, width);
    strbuf_putc(out, '\n');
    table_render(&table, out, width);
    render_processors(out, difference, width);
    strbuf_puts(out, remarks.count ? "\n" : "");
    render_remarks(out, &remarks, width);
}

static json *change_json(const struct difference *difference, const struct change *change)
{
    static const char *const keys[] = {"before", "after"};
    json *item = json_object();
    json_set(item, "target", json_string(change->target));
    json_set(item, "workload", json_string(change->workload));
    json_set(item, "arch", json_string(change->arch));
    for (size_t i = 0; i < 2; i++) {
        json *cost = json_set(item, keys[i], phrase_fields(json_object(), change->costs[i]));
        json_set(cost, "baseline", json_string(findings_label(difference->bodies[i], 0)));
        json_set(cost, "variant",
                 json_string(findings_label(difference->bodies[i], change->sides[i])));
    }
    phrase_fields(item, change->figure.interval);
    json_set(item, "verdict", json_string(words[change->figure.verdict]));
    sentence_put(item, "reason", change->reason);
    processors_put(item, &change->scope);
    json *differences = json_set(item, "differences", json_array());
    for (size_t i = 0; i < change->differences.count; i++)
        sentence_put(json_push(differences, json_object()), "reason",
                     &change->differences.items[i]);
    return item;
}

void difference_json(struct strbuf *out, const struct difference *difference)
{
    AUTO_JSON json *root = json_object();
    json_set(root, "format", json_number(1));
    json_set(root, "margin_pct", json_number(difference->margin_pct));
    json *list = json_set(root, "changes", json_array());
    for (size_t i = 0; i < difference->count; i++)
        json_push(list, change_json(difference, &difference->changes[i]));
    json_render(out, root);
}

/* NULL unless the @evidence has a range for that workload and @side of its own. */
static const struct interval *elsewhere_in(const struct findings *evidence, size_t side,
                                           const struct change *change)
{
    for (size_t w = 0; side && w < evidence->workload_count; w++) {
        const struct workload_findings *own = &evidence->workloads[w];
        const struct interval *range = &findings_primary(own, side)->scope.elsewhere;
        if (text_equal(own->target->name, change->target) && text_equal(own->arch, change->arch) &&
            text_equal(own->record->name, change->workload))
            return isnan(range->low_pct) ? NULL : range;
    }
    return NULL;
}

static bool holds(const struct interval *interval, double pct)
{
    return interval->low_pct <= pct && pct <= interval->high_pct;
}

static void render_processors_compared(struct strbuf *out, const struct difference *difference,
                                       size_t width)
{
    AUTO(strlist) theirs = findings_processors(difference->bodies[0]);
    AUTO(strlist) ours = findings_processors(difference->bodies[1]);
    AUTO_FREE char *there = strlist_join(&theirs, ", ");
    AUTO_FREE char *text =
        !ours.count ? NULL
        : strlist_equal(&theirs, &ours)
            ? xasprintf("Both ran on %s.", there)
            : xasprintf("It ran on %s, and this on %s. Processors often disagree, which is why "
                        "each one counts.",
                        there, ours.items[0]);
    if (text)
        paragraph_render(out, "", text, width);
}

void difference_agreement(struct strbuf *out, const struct difference *difference, const char *name,
                          const struct findings *evidence, const struct strlist *missed,
                          size_t width)
{
    struct side_map map = side_map_of(&difference->bodies[0]->study->plan, &evidence->study->plan);
    AUTO(table) table = {.alignment = "lrrrlrl"};
    AUTO(remarks) remarks = {0};
    bool ranges = evidence->replicates;
    STRLIST_ADD(&table.cells, "workload", "there", "here", "difference", "agree",
                ranges ? "elsewhere" : "", ranges ? "within" : "");
    size_t compared = 0, agreed = 0;
    for (size_t row = 0; row < difference->count; row++) {
        const struct change *change = &difference->changes[row];
        if (!change->workload || isnan(change->costs[1].change_pct))
            continue;
        const struct interval *range = elsewhere_in(evidence, map.places[change->sides[0]], change);
        bool agrees = holds(&change->figure.interval, 0);
        compared += change->figure.pairs > 0;
        agreed += agrees;
        strlist_take(&table.cells, label_of(difference, change));
        for (size_t i = 0; i < 2; i++)
            strlist_take(&table.cells, phrase_reach(&change->costs[i]));
        strlist_take(&table.cells, phrase_interval(&change->figure.interval));
        strlist_add(&table.cells, !change->figure.pairs ? "-" : agrees ? "yes" : "no");
        if (range) {
            strlist_take(&table.cells, phrase_interval(range));
            strlist_add(&table.cells, holds(range, change->costs[1].change_pct) ? "yes" : "no");
        }
        table_end_row(&table);
        for (size_t i = 0; i < change->differences.count; i++)
            remark(&remarks, difference, change, "", &change->differences.items[i]);
    }
    AUTO_FREE char *heading = xasprintf("%zu of %zu results agree with %s: the 95%% interval of "
                                        "their difference covers zero.",
                                        agreed, compared, name);
    strbuf_putc(out, '\n');
    paragraph_render(out, "", heading, width);
    render_processors_compared(out, difference, width);
    strbuf_putc(out, '\n');
    table_render(&table, out, width);
    strbuf_putc(out, '\n');
    if (remarks.count || missed->count || compared)
        paragraph_render(
            out, "",
            remarks.count || missed->count
                ? "Not reproduced:"
                : "The source, the compiler, the definitions and the sides are the same.",
            width);
    render_remarks(out, &remarks, width);
    for (size_t i = 0; i < missed->count; i++)
        paragraph_render(out, "- ", missed->items[i], width);
}
