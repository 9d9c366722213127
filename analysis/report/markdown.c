/* A report that fits in a ticket or a pull request, however large the study. */
#include <string.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/decide/decision_output.h"
#include "analysis/render/markup.h"
#include "analysis/report/factorial_table.h"
#include "analysis/report/notes.h"
#include "analysis/report/phrases.h"
#include "analysis/report/processors.h"
#include "analysis/report/report.h"
#include "analysis/report/studies.h"
#include "analysis/wording/sentences.h"

enum {
    MAX_PACKAGES = 25,
    MAX_WORKLOADS = 40,
    MAX_REASONS = 10,
    MAX_PROCESSORS = 3 * PROCESSOR_COLUMNS
};

static void add_overall(struct strbuf *out, const struct findings *findings,
                        const struct overall *overall)
{
    for (size_t side = 1; side < findings->side_count; side++) {
        const struct mean *mean = &overall->means[side];
        if (!mean->parts)
            continue;
        AUTO_FREE char *interval = phrase_interval(&mean->figure.interval);
        AUTO_FREE char *name =
            findings_name(findings, findings_label(findings, side), overall->arch);
        markdown_line(out, "**",
                      xasprintf("%s against %s: %+.2f%%", name, findings_label(findings, 0),
                                mean->figure.interval.change_pct),
                      "**");
        strbuf_printf(out,
                      " (95%% interval %s; geometric mean of %zu package%s%s). Positive is worse.",
                      interval, mean->parts, mean->parts == 1 ? "" : "s",
                      mean->left_out ? ", with failures left out" : "");
        markdown_line(out, " ", processors_headline(mean, true), "\n\n");
    }
}

static void add_processors(struct strbuf *out, const struct by_processor *each)
{
    for (size_t first = 0; first < MIN(each->names.count, MAX_PROCESSORS);
         first += PROCESSOR_COLUMNS) {
        AUTO(table) table = by_processor_table(each, "package", first);
        for (size_t i = 1; table.alignment[i]; i++)
            string_replace(&table.cells.items[i], xstrdup(each->names.items[first + i - 1]));
        markdown_table(out, &table);
    }
    if (each->names.count > MAX_PROCESSORS)
        strbuf_printf(out, "The HTML report holds the other %zu processors.\n\n",
                      each->names.count - MAX_PROCESSORS);
}

static void add_decisions(struct strbuf *out, const struct decisions *decisions)
{
    AUTO_FREE struct decision *ranked = decisions_ranked(decisions);
    strbuf_printf(out, "%zu keep, %zu opt-out, %zu undecided.", decisions->tally[DECISION_KEEP],
                  decisions->tally[DECISION_OPT_OUT], decisions->tally[DECISION_UNDECIDED]);
    markdown_line(out, " ", phrase_policy(decisions), "");
    markdown_line(out, " ", processors_of_decisions(decisions), "\n\n");
    AUTO(table) table = {0};
    decision_output_table(&table, decisions, ranked, MIN(decisions->count, MAX_PACKAGES));
    markdown_table(out, &table);
    if (decisions->count > MAX_PACKAGES)
        strbuf_printf(out, "The HTML and CSV reports hold the other %zu packages.\n\n",
                      decisions->count - MAX_PACKAGES);
    if (decisions->several) {
        AUTO(by_processor)
        each = by_processor_decisions(decisions, ranked, MIN(decisions->count, MAX_PACKAGES));
        add_processors(out, &each);
    }
    for (size_t i = 0, shown = 0; i < decisions->count && shown < MAX_REASONS; i++) {
        if (ranked[i].kind == DECISION_KEEP && !ranked[i].opted_out)
            continue;
        AUTO_FREE char *grounds = phrase_decision(&ranked[i], decisions);
        AUTO_FREE char *loss = phrase_loss(&ranked[i], decisions->side);
        markdown_line(out, "- **", xstrdup(ranked[i].target->label), "**: ");
        markdown_line(out, "", text_chomp(xasprintf("%s %s", grounds, loss ? loss : "")), "\n");
        shown++;
    }
}

static void add_workloads(struct strbuf *out, const struct findings *findings)
{
    AUTO(table) table = {.alignment = findings->replicates ? "llrrllrr" : "llrrllr"};
    STRLIST_ADD(&table.cells, "workload", "variant", "change", "95% interval", "verdict", "proof",
                "pairs");
    if (findings->replicates)
        strlist_add(&table.cells, "elsewhere");
    if (findings->workload_count * (findings->side_count - 1) > MAX_WORKLOADS)
        return;
    for (size_t side = 1; side < findings->side_count; side++)
        for (size_t w = 0; w < findings->workload_count; w++) {
            const struct workload_findings *workload = &findings->workloads[w];
            const struct figure *figure = &findings_primary(workload, side)->figure;
            STRLIST_ADD(&table.cells, workload->label, findings_label(findings, side));
            strlist_take(&table.cells, phrase_change(&figure->interval));
            strlist_take(&table.cells, phrase_interval(&figure->interval));
            STRLIST_ADD(&table.cells, verdict_names[figure->verdict],
                        proof_status_names[workload->proof.status]);
            table_add(&table, "%zu", figure->pairs);
            if (findings->replicates)
                strlist_take(&table.cells,
                             phrase_interval(&findings_primary(workload, side)->scope.elsewhere));
        }
    strbuf_puts(out, "\n<details><summary>Workloads</summary>\n\n");
    markdown_table(out, &table);
    strbuf_puts(out, "</details>\n");
}

void report_markdown(struct strbuf *out, const struct findings *findings,
                     const struct report_options *options)
{
    AUTO(decisions) decisions = decisions_of(findings, options->policy);
    AUTO_FREE char *warning = sentence_of(findings->warning);
    if (warning)
        markdown_line(out, "**", xstrdup(warning), "**\n\n");
    for (size_t i = 0; i < findings->overall_count; i++)
        add_overall(out, findings, &findings->overalls[i]);
    AUTO(table) effects = factorial_table(findings);
    size_t rows = effects.cells.count / strlen(effects.alignment);
    if (rows > 1 && rows <= 1 + MAX_WORKLOADS) {
        markdown_line(out, "", factorial_caption(findings), "\n\n");
        markdown_table(out, &effects);
    }
    add_decisions(out, &decisions);
    add_workloads(out, findings);
    AUTO(strlist) apart = studies_apart(findings, MAX_REASONS);
    for (size_t i = 0; i < apart.count; i++)
        markdown_line(out, i ? "- " : "\n" APART_HEADING "\n\n- ", xstrdup(apart.items[i]), "\n");
    markdown_line(out, "\nMeasured on ", phrase_setting(findings), ". Threats to validity:\n\n");
    AUTO(strlist) threats = threats_as_sentences(findings);
    for (size_t i = 0; i < threats.count; i++)
        markdown_line(out, "- ", xstrdup(threats.items[i]), "\n");

    AUTO_FREE char *printable = text_printable(findings->command);
    AUTO_FREE char *indented = text_replace(printable, "\n", "\n    ");
    strbuf_printf(out, "\nTo repeat it:\n\n    %s\n", indented);
}
