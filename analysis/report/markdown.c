/* A report that fits in a ticket or a pull request, however large the study. */
#include "analysis/base/text.h"
#include "analysis/decide/decision_output.h"
#include "analysis/decide/decision_words.h"
#include "analysis/decide/tradeoff.h"
#include "analysis/pooled/pooled_output.h"
#include "analysis/render/markup.h"
#include "analysis/report/report.h"
#include "analysis/report/shared.h"
#include "analysis/wording/figures.h"
#include "analysis/wording/sentences.h"

enum { MAX_WORKLOADS = 40, MAX_REASONS = 10 };

static void add_overall(struct sections *sections, const struct findings *findings,
                        const struct overall *overall, size_t side)
{
    const struct mean *mean = &overall->means[side];
    AUTO_FREE char *name = findings_name(findings, findings_label(findings, side), overall->arch);
    AUTO_FREE char *scope = describe_overall_mean(mean, true);
    sections_say(sections,
                 " (95%% interval %s; geometric mean of %zu package%s%s). Positive is worse. %s",
                 format_range(mean->figure.interval).text, mean->parts, mean->parts == 1 ? "" : "s",
                 mean->left_out ? ", with failures left out" : "", scope);
    sections_last(sections)->label =
        xasprintf("%s against %s: %+.2f%%", name, findings_label(findings, 0),
                  mean->figure.interval.change_pct);
}

static void add_decisions(struct sections *sections, const struct decisions *decisions)
{
    AUTO_FREE struct decision *ranked = decisions_ranked(decisions);
    AUTO(advice_list) advice = advice_for_readers(decisions);
    decisions_show(sections, decisions, ranked, true);
    bool any_command = false;
    for (size_t i = 0, shown = 0; i < decisions->count && shown < MAX_REASONS; i++) {
        if (ranked[i].kind == DECISION_KEEP && !ranked[i].opted_out)
            continue;
        AUTO_FREE char *grounds = describe_decision(&ranked[i], decisions);
        AUTO_FREE char *loss = tradeoff_describe_stacks(&ranked[i], decisions);
        sections_item(sections, ": %s%s%s", grounds, loss ? " " : "", loss ? loss : "");
        sections_last(sections)->label = xstrdup(ranked[i].target->label);
        shown++;
        const struct advice *own = advice_on(&advice, &ranked[i]);
        advice_show(sections, own, 1);
        any_command |= own->then != NULL;
    }
    if (any_command)
        sections_say(sections, "STUDY stands for the folder behind this report.");
}

static void add_workloads(struct sections *sections, const struct findings *findings)
{
    markup(sections_markup(sections), "<details><summary>Workloads</summary>");
    struct table *table = sections_table(sections, findings->replicates ? "llrrllrr" : "llrrllr");
    TABLE_ADD(table, "workload", "variant", "change", "95% interval", "verdict", "proof", "pairs");
    if (findings->replicates)
        TABLE_ADD(table, "elsewhere");
    for (size_t side = 1; side < findings->side_count; side++)
        for (size_t w = 0; w < findings->workload_count; w++) {
            const struct workload_findings *workload = &findings->workloads[w];
            const struct comparison *primary = findings_primary(workload, side);
            const struct figure *figure = &primary->figure;
            TABLE_ADD(table, workload->label, findings_label(findings, side),
                      format_change(figure->interval).text, format_range(figure->interval).text,
                      verdict_names[figure->verdict], proof_status_names[workload->proof.status]);
            table_add(table, "%zu", figure->pairs);
            if (findings->replicates)
                TABLE_ADD(table, format_range(primary->scope.prediction).text);
        }
    markup(sections_markup(sections), "</details>");
}

void report_markdown(struct strbuf *out, const struct findings *findings,
                     const struct report_options *options)
{
    AUTO(sections) sections = {0};
    AUTO(decisions) decisions = decisions_of(findings, options->policy);
    AUTO_FREE char *warning = sentence_of(findings->warning);
    if (warning)
        sections_bold(&sections, "%s", warning);
    for (size_t i = 0; i < findings->overall_count; i++)
        for (size_t side = 1; side < findings->side_count; side++)
            if (findings->overalls[i].means[side].parts)
                add_overall(&sections, findings, &findings->overalls[i], side);
    if (factorial_rows(findings) && factorial_rows(findings) <= MAX_WORKLOADS)
        factorial_show(&sections, findings);
    add_decisions(&sections, &decisions);
    if (findings->workload_count * (findings->side_count - 1) <= MAX_WORKLOADS)
        add_workloads(&sections, findings);
    studies_show_apart(&sections, findings, MAX_REASONS);
    AUTO_FREE char *setting = describe_setting(findings);
    AUTO(strlist) threats = threats_as_sentences(findings);
    sections_caption(&sections, "Measured on %s. Threats to validity:", setting);
    sections_list(&sections, &threats);
    sections_caption(&sections, "To repeat it:");
    sections_code(&sections, "%s", findings->command);
    sections_markdown(out, &sections, NULL);
}
