#include "analysis/pooled/pooled_output.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "analysis/wording/figures.h"
#include "analysis/wording/sentences.h"

enum { PROCESSOR_COLUMNS = 5, MAX_NAMED = 6, MAX_REASON = 300 };

char *describe_overall_mean(const struct mean *overall, bool follows_figure)
{
    const struct scope *scope = &overall->scope;
    struct strbuf out = {0};
    if (follows_figure)
        strbuf_puts(&out, "That");
    else
        strbuf_printf(&out, "%+.2f%% (%s)", overall->figure.interval.change_pct,
                      format_range(overall->figure.interval).text);
    strbuf_printf(&out,
                  overall->parts == 1 ? " is this package's" : " is the mean of these %zu packages",
                  overall->parts);
    if (scope->processor_count > 1)
        strbuf_printf(&out, " over %zu processors. On another, it should fall in %s.",
                      scope->processor_count, format_range(scope->prediction).text);
    else if (scope->processor_count && follows_figure)
        strbuf_puts(&out, " on one processor.");
    else if (scope->processor_count)
        strbuf_printf(&out, " on one processor (%s).", scope->processors->processor);
    else
        strbuf_puts(&out, ", of which no processor has all.");
    if (!isnan(overall->as_sample.low_pct))
        strbuf_printf(&out, " As a sample of packages, they give %s.",
                      format_range(overall->as_sample).text);
    return strbuf_take(&out);
}

void scope_put(json *object, const struct scope *scope)
{
    json_set(object, "replicates", json_number((double)scope->replicates));
    json *list = json_set(object, "processors", json_array());
    for (size_t i = 0; scope->replicates && i < scope->processor_count; i++) {
        json *item = json_push(list, json_object());
        json_set(item, "processor", json_string(scope->processors[i].processor));
        json_set(item, "replicates", json_number((double)scope->processors[i].replicates));
        interval_put(item, scope->processors[i].interval);
    }
    json_set(object, "elsewhere", interval_bounds_json(&scope->prediction));
}

void processor_table_add_row(struct processor_table *all, char *label, const struct scope *scope)
{
    strlist_take(&all->labels, label);
    for (size_t i = 0; i < all->names.count; i++) {
        const struct processor_figure *own = scope_find(scope, all->names.items[i]);
        strlist_add(&all->cells, own ? format_plus_minus(own->interval).text : "-");
    }
}

void processor_table_show(struct sections *sections, const struct processor_table *all,
                          bool numbered, size_t max_processors)
{
    size_t shown = MIN(all->names.count, max_processors);
    for (size_t i = 0; numbered && i < shown; i++) {
        struct report_section *key = sections_say(sections, "%s", all->names.items[i]);
        key->label = xasprintf("P%-2zu", i + 1);
        key->depth = 1;
    }
    for (size_t first = 0; first < shown; first += PROCESSOR_COLUMNS) {
        size_t count = MIN(shown - first, PROCESSOR_COLUMNS);
        AUTO_FREE char *alignment = xstrndup("lrrrrr", 1 + count);
        struct table *table = sections_table(sections, alignment);
        TABLE_ADD(table, all->title);
        for (size_t i = first; i < first + count; i++)
            if (numbered)
                table_add(table, "P%zu", i + 1);
            else
                TABLE_ADD(table, all->names.items[i]);
        for (size_t row = 0; row < all->labels.count; row++) {
            TABLE_ADD(table, all->labels.items[row]);
            for (size_t i = first; i < first + count; i++)
                TABLE_ADD(table, all->cells.items[row * all->names.count + i]);
        }
    }
    if (shown < all->names.count)
        sections_say(sections, "The HTML report holds the other %zu processors.",
                     all->names.count - shown);
}

void processor_table_release(struct processor_table *all)
{
    strlist_release(&all->names);
    strlist_release(&all->labels);
    strlist_release(&all->cells);
}

/* A merged study may have several. */
static struct strlist processors_in(const struct sitting *sitting)
{
    struct strlist names = {0};
    for (size_t t = 0; t < sitting->findings.target_count; t++)
        strlist_add_unique(&names, sitting->findings.targets[t].processor);
    return names;
}

void studies_show(struct sections *sections, const struct replicates *replicates)
{
    struct table *table = sections_table(sections, "lllr");
    TABLE_ADD(table, "study", "processor", "started", "seed");
    for (size_t i = 0; i < replicates->sitting_count; i++) {
        const struct sitting *sitting = &replicates->sittings[i];
        AUTO(strlist) names = processors_in(sitting);
        TABLE_ADD(table, sitting->name, names.count == 1 ? names.items[0] : "several");
        table_add(table, "%.10s", text_or_unknown(sitting->study.started));
        table_add(table, "%" PRIu64, sitting->study.plan.seed);
    }
}

static char *describe_result(const struct apart *apart)
{
    const struct findings *findings = &apart->sitting->findings;
    const struct figure *figure = &findings_primary(apart->workload, apart->side)->figure;
    struct strbuf text = {0};
    strbuf_puts(&text, apart->workload->label);
    if (findings->side_count > 2)
        strbuf_printf(&text, " under '%s'", findings_label(findings, apart->side));
    if (figure->pairs)
        strbuf_printf(&text, " (%s)", format_plus_minus(figure->interval).text);
    return strbuf_take(&text);
}

void studies_show_apart(struct sections *sections, const struct findings *findings,
                        size_t max_items)
{
    const struct replicates *replicates = findings->replicates;
    AUTO(sentence_groups) groups = {0};
    for (size_t i = 0; replicates && i < replicates->apart_count; i++) {
        const struct apart *apart = &replicates->apart[i];
        /* A history has many of these, and its decisions say which nights count. */
        if (note_is(apart->reason, CODE_BEFORE_CHANGE) || note_is(apart->reason, CODE_RECHECK))
            continue;
        AUTO_FREE char *brief = sentence_brief(apart->reason, MAX_REASON);
        AUTO_FREE char *result = describe_result(apart);
        sentence_groups_add(&groups, xasprintf("in %s, %s", apart->sitting->name, brief), result);
    }
    if (groups.count)
        sections_caption(sections,
                         "These results are no replicates of the others, and are in no figure:")
            ->id = "apart";
    size_t unshown = 0;
    for (size_t i = 0; i < groups.count; i++) {
        AUTO_FREE char *results = strlist_join_some(&groups.items[i].subjects, MAX_NAMED);
        if (i < max_items)
            sections_item(sections, "%s: %s", results, groups.items[i].sentence);
        else
            unshown += groups.items[i].subjects.count;
    }
    if (unshown)
        sections_item(sections, "The JSON report holds the other %zu.", unshown);
}

static json *study_json(const struct sitting *sitting)
{
    AUTO(strlist) names = processors_in(sitting);
    AUTO_FREE char *seed = xasprintf("%" PRIu64, sitting->study.plan.seed);
    json *item = json_object();
    json_set(item, "study", json_string(sitting->name));
    json_set(item, "processor", json_string(names.count == 1 ? names.items[0] : NULL));
    json_set(item, "started", json_string(sitting->study.started));
    json_set(item, "seed", json_string(seed));
    return item;
}

static json *apart_json(const struct apart *apart)
{
    const struct findings *findings = &apart->sitting->findings;
    const struct comparison *primary = findings_primary(apart->workload, apart->side);
    json *item = json_object();
    json_set(item, "study", json_string(apart->sitting->name));
    json_set(item, "processor", json_string(primary->scope.processors->processor));
    json_set(item, "target", json_string(apart->workload->target->name));
    json_set(item, "workload", json_string(apart->workload->record->name));
    json_set(item, "baseline", json_string(findings_label(findings, 0)));
    json_set(item, "variant", json_string(findings_label(findings, apart->side)));
    interval_put(item, primary->figure.interval);
    sentence_put(item, "reason", apart->reason);
    return item;
}

void studies_put(struct json_stream *object, const struct findings *findings)
{
    const struct replicates *replicates = findings->replicates;
    json_stream_list(object, "studies");
    for (size_t i = 0; replicates && i < replicates->sitting_count; i++)
        json_stream_push(object, study_json(&replicates->sittings[i]));
    json_stream_list(object, "apart");
    for (size_t i = 0; replicates && i < replicates->apart_count; i++)
        json_stream_push(object, apart_json(&replicates->apart[i]));
}
