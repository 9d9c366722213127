#include "analysis/report/studies.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/base/text.h"
#include "analysis/render/remarks.h"
#include "analysis/report/phrases.h"
#include "analysis/study/codes.h"
#include "analysis/wording/sentences.h"

enum { MAX_NAMED = 6, MAX_REASON = 300, SCREENFUL = 20 };

/* A merged study may have several. */
static struct strlist processors_in(const struct sitting *sitting)
{
    struct strlist names = {0};
    for (size_t t = 0; t < sitting->findings.target_count; t++)
        strlist_add_unique(&names, sitting->findings.targets[t].processor);
    return names;
}

struct table studies_table(const struct replicates *replicates)
{
    struct table table = {.alignment = "lllr"};
    STRLIST_ADD(&table.cells, "study", "processor", "started", "seed");
    for (size_t i = 0; i < replicates->sitting_count; i++) {
        const struct sitting *sitting = &replicates->sittings[i];
        AUTO(strlist) names = processors_in(sitting);
        table_add(&table, "%s", sitting->name);
        table_add(&table, "%s", names.count == 1 ? names.items[0] : "several");
        table_add(&table, "%.10s", text_or_unknown(sitting->study.started));
        table_add(&table, "%" PRIu64, sitting->study.plan.seed);
    }
    return table;
}

static char *describe_result(const struct apart *apart)
{
    const struct findings *findings = &apart->sitting->findings;
    const struct figure *figure = &findings_primary(apart->workload, apart->side)->figure;
    struct strbuf text = {0};
    AUTO_FREE char *reach = phrase_reach(&figure->interval);
    strbuf_puts(&text, apart->workload->label);
    if (findings->side_count > 2)
        strbuf_printf(&text, " under '%s'", findings_label(findings, apart->side));
    if (figure->pairs)
        strbuf_printf(&text, " (%s)", reach);
    return strbuf_take(&text);
}

struct strlist studies_apart(const struct findings *findings, size_t most)
{
    const struct replicates *replicates = findings->replicates;
    AUTO(remarks) remarks = {0};
    for (size_t i = 0; replicates && i < replicates->apart_count; i++) {
        const struct apart *apart = &replicates->apart[i];
        /* A history has many, and its decisions say which nights count. */
        if (note_is(apart->reason, CODE_BEFORE_CHANGE) || note_is(apart->reason, CODE_RECHECK))
            continue;
        AUTO_FREE char *sentence = sentence_of(apart->reason);
        sentence[strcspn(sentence, "\n")] = '\0';
        AUTO_FREE char *brief = text_shorten(sentence, MAX_REASON);
        AUTO_FREE char *result = describe_result(apart);
        remarks_add(&remarks, xasprintf("in %s, %s", apart->sitting->name, brief), result);
    }
    struct strlist lines = {0};
    size_t unshown = 0;
    for (size_t i = 0; i < remarks.count; i++) {
        AUTO_FREE char *results = strlist_join_some(&remarks.items[i].labels, MAX_NAMED);
        if (i < most)
            strlist_take(&lines, xasprintf("%s: %s", results, remarks.items[i].sentence));
        else
            unshown += remarks.items[i].labels.count;
    }
    if (unshown)
        strlist_take(&lines, xasprintf("The JSON report holds the other %zu.", unshown));
    return lines;
}

void studies_render_apart(struct strbuf *out, const struct findings *findings, bool all,
                          size_t width)
{
    AUTO(strlist) lines = studies_apart(findings, all ? SIZE_MAX : SCREENFUL);
    if (!lines.count)
        return;
    strbuf_putc(out, '\n');
    paragraph_render(out, "", APART_HEADING, width);
    for (size_t i = 0; i < lines.count; i++)
        paragraph_render(out, "- ", lines.items[i], width);
}

void studies_write_each(struct strbuf *out, const struct findings *findings,
                        void (*write)(struct strbuf *out, const struct replicate *result))
{
    const struct sitting lone = {.findings = *findings};
    const struct replicates *replicates = findings->replicates;
    for (size_t i = 0; i < (replicates ? replicates->sitting_count : 1); i++) {
        const struct sitting *sitting = replicates ? &replicates->sittings[i] : &lone;
        for (size_t t = 0; t < sitting->findings.target_count; t++) {
            const struct target_findings *target = &sitting->findings.targets[t];
            for (size_t w = 0; !(replicates && sitting->copied[t]) && w < target->workload_count;
                 w++)
                write(out, &(struct replicate){.sitting = sitting,
                                               .target = target,
                                               .workload = &target->workloads[w]});
        }
    }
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
    phrase_fields(item, primary->figure.interval);
    sentence_put(item, "reason", apart->reason);
    return item;
}

void studies_put(json *object, const struct findings *findings)
{
    const struct replicates *replicates = findings->replicates;
    json *studies = json_set(object, "studies", json_array()),
         *apart = json_set(object, "apart", json_array());
    for (size_t i = 0; replicates && i < replicates->sitting_count; i++)
        json_push(studies, study_json(&replicates->sittings[i]));
    for (size_t i = 0; replicates && i < replicates->apart_count; i++)
        json_push(apart, apart_json(&replicates->apart[i]));
}
