#include "analysis/trend/difference_output.h"

#include "analysis/base/text.h"
#include "analysis/pooled/pooled_output.h"
#include "analysis/study/processor.h"
#include "analysis/wording/figures.h"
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

static void add_note(struct sentence_groups *notes, const char *label, const char *prefix,
                     const struct note *note)
{
    AUTO_FREE char *sentence = sentence_of(note);
    sentence_groups_add(notes, xasprintf("%s%s", prefix, sentence), label);
}

static void list_notes(struct sections *sections, const struct sentence_groups *notes)
{
    for (size_t i = 0; i < notes->count; i++) {
        AUTO_FREE char *subjects = strlist_join_some(&notes->items[i].subjects, MAX_NAMED);
        sections_item(sections, "%s: %s", subjects, notes->items[i].sentence);
    }
}

static void add_processors(struct sections *sections, const struct difference *difference)
{
    AUTO(processor_table) each = {.title = "workload"};
    for (size_t i = 0; i < difference->count; i++)
        for (size_t p = 0; p < difference->changes[i].scope.processor_count; p++)
            strlist_add_unique(&each.names, difference->changes[i].scope.processors[p].processor);
    processors_sort(&each.names);
    if (each.names.count == 1)
        sections_say(
            sections, "This holds on one processor (%s).%s%s", each.names.items[0],
            text_ends_with(each.names.items[0], MODEL_UNKNOWN)
                ? " That may be two, and the change theirs."
                : "",
            difference->one_sitting
                ? " With one sitting of each, the intervals leave out how sittings differ. The "
                  "verdicts allow for that."
                : "");
    if (each.names.count < 2)
        return;
    for (size_t i = 0; i < difference->count; i++)
        processor_table_add_row(&each, label_of(difference, &difference->changes[i]),
                                &difference->changes[i].scope);
    sections_caption(sections,
                     "Those are means over the processors that both have. The change on each:");
    processor_table_show(sections, &each, true, SIZE_MAX);
}

void difference_text(struct strbuf *out, const struct difference *difference,
                     const char *const *names, size_t width)
{
    AUTO(sections) sections = {0};
    AUTO(sentence_groups) notes = {0};
    sections_say(&sections,
                 "How the cost changed from A (%s) to B (%s), in points. Positive is worse; "
                 "negligible is within %g.",
                 names[0], names[1], difference->margin_pct);
    struct table *table = sections_table(&sections, "lrrrrl");
    TABLE_ADD(table, "workload", "A", "B", "change", "95% interval", "verdict");
    for (size_t row = 0; row < difference->count; row++) {
        const struct change *change = &difference->changes[row];
        AUTO_FREE char *label = label_of(difference, change);
        TABLE_ADD(table, label, format_change(change->costs[0]).text,
                  format_change(change->costs[1]).text);
        table_add_number(table, "%+.2f", change->figure.interval.change_pct);
        TABLE_ADD(table, format_range(change->figure.interval).text,
                  change->figure.pairs ? words[change->figure.verdict] : "-");
        for (size_t i = 0; i < change->differences.count; i++)
            add_note(&notes, label, "in B, ", &change->differences.items[i]);
        if (change->reason)
            add_note(&notes, label, "", change->reason);
    }
    add_processors(&sections, difference);
    list_notes(&sections, &notes);
    sections_text(out, &sections, width);
}

static json *change_json(const struct difference *difference, const struct change *change)
{
    static const char *const keys[] = {"before", "after"};
    json *item = json_object();
    json_set(item, "target", json_string(change->target));
    json_set(item, "workload", json_string(change->workload));
    json_set(item, "arch", json_string(change->arch));
    for (size_t i = 0; i < 2; i++) {
        json *cost = json_set(item, keys[i], interval_put(json_object(), change->costs[i]));
        json_set(cost, "baseline", json_string(findings_label(difference->bodies[i], 0)));
        json_set(cost, "variant",
                 json_string(findings_label(difference->bodies[i], change->sides[i])));
    }
    interval_put(item, change->figure.interval);
    json_set(item, "verdict", json_string(words[change->figure.verdict]));
    sentence_put(item, "reason", change->reason);
    scope_put(item, &change->scope);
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

/* Where the @evidence expects that workload and @side on another processor, or NULL. */
static const struct interval *elsewhere_in(const struct findings *evidence, size_t side,
                                           const struct change *change)
{
    for (size_t w = 0; side && w < evidence->workload_count; w++) {
        const struct workload_findings *own = &evidence->workloads[w];
        const struct interval *range = &findings_primary(own, side)->scope.prediction;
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

/* Says whether a replicate ran on the processor of its original. */
static void compare_processors(struct sections *sections, const struct difference *difference)
{
    AUTO(strlist) theirs = findings_processors(difference->bodies[0]);
    AUTO(strlist) ours = findings_processors(difference->bodies[1]);
    AUTO_FREE char *there = strlist_join(&theirs, ", ");
    if (ours.count && strlist_equal(&theirs, &ours))
        sections_say(sections, "Both ran on %s.", there);
    else if (ours.count)
        sections_say(sections,
                     "It ran on %s, and this on %s. Processors often disagree, which is why each "
                     "one counts.",
                     there, ours.items[0]);
}

void difference_agreement(struct strbuf *out, const struct difference *difference, const char *name,
                          const struct findings *evidence, const struct strlist *missed,
                          size_t width)
{
    struct side_map map = side_map_of(&difference->bodies[0]->study->plan, &evidence->study->plan);
    AUTO(sections) sections = {0};
    AUTO(sentence_groups) notes = {0};
    struct strbuf *headline = &sections_caption(&sections, "%s", "")->text; /* written below */
    compare_processors(&sections, difference);
    bool ranges = evidence->replicates;
    struct table *table = sections_table(&sections, "lrrrlrl");
    TABLE_ADD(table, "workload", "there", "here", "difference", "agree", ranges ? "elsewhere" : "",
              ranges ? "within" : "");
    size_t compared = 0, agreed = 0;
    for (size_t row = 0; row < difference->count; row++) {
        const struct change *change = &difference->changes[row];
        if (!change->workload || isnan(change->costs[1].change_pct))
            continue;
        const struct interval *range = elsewhere_in(evidence, map.places[change->sides[0]], change);
        bool agrees = holds(&change->figure.interval, 0);
        compared += change->figure.pairs > 0;
        agreed += agrees;
        AUTO_FREE char *label = label_of(difference, change);
        TABLE_ADD(table, label, format_plus_minus(change->costs[0]).text,
                  format_plus_minus(change->costs[1]).text,
                  format_range(change->figure.interval).text);
        TABLE_ADD(table, !change->figure.pairs ? "-" : agrees ? "yes" : "no");
        if (range)
            TABLE_ADD(table, format_range(*range).text,
                      holds(range, change->costs[1].change_pct) ? "yes" : "no");
        table_end_row(table);
        for (size_t i = 0; i < change->differences.count; i++)
            add_note(&notes, label, "", &change->differences.items[i]);
    }
    strbuf_printf(
        headline,
        "%zu of %zu results agree with %s: the 95%% interval of their difference covers zero.",
        agreed, compared, name);
    if (notes.count || missed->count)
        sections_caption(&sections, "Not reproduced:");
    else if (compared)
        sections_say(&sections,
                     "The source, the compiler, the definitions and the sides are the same.");
    list_notes(&sections, &notes);
    sections_list(&sections, missed);
    strbuf_puts(out, out->length ? "" : "\n"); /* The replicate's report has just been printed. */
    sections_text(out, &sections, width);
}
