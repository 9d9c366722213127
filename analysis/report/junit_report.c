/* The report as JUnit XML, with a case for each workload and side. A case fails by the policy's
 * budget, and follows its package's decision wherever fpab can make one. */
#include "analysis/base/text.h"
#include "analysis/decide/decision_words.h"
#include "analysis/render/junit.h"
#include "analysis/report/report.h"
#include "analysis/study/codes.h"
#include "analysis/wording/figures.h"
#include "analysis/wording/sentences.h"

/* One case, and the decision on its package. */
struct result {
    const struct decisions *decisions;
    const struct decision *decision;
    const struct workload_findings *workload;
    size_t side;
};

static char *describe_figure(const struct result *result)
{
    const struct comparison *row = findings_primary(result->workload, result->side);
    const struct figure *figure = &row->figure;
    AUTO_FREE char *reason = sentence_of(row->reason);
    if (!figure->pairs)
        return xstrdup(text_or_unknown(reason));
    struct strbuf out = {0};
    strbuf_printf(&out, "%s: %+.2f%% in %s (95%% interval %s), %s", verdict_names[figure->verdict],
                  figure->interval.change_pct, row->metric, format_range(figure->interval).text,
                  proof_status_names[result->workload->proof.status]);
    if (figure->estimate.systematic_sd > 0 || reason)
        strbuf_printf(&out, "; %s",
                      reason ? reason : "the interval includes the luck of a single layout");
    if (row->scope.processor_count > 1)
        strbuf_printf(&out, "; the mean over %zu processors, elsewhere %s",
                      row->scope.processor_count, format_range(row->scope.prediction).text);
    return strbuf_take(&out);
}

static enum decision_kind judge_figure(const struct figure *figure, verdict_set withheld,
                                       double budget_pct, double zone_pct)
{
    enum decision_kind kind = budget_decide(figure->interval, budget_pct, zone_pct);
    enum verdict needed = kind == DECISION_KEEP ? VERDICT_NEGLIGIBLE : VERDICT_SLOWER;
    return withheld & VERDICT_BIT(needed) ? DECISION_UNDECIDED : kind;
}

/* Holds the workload and its package's mean to their budgets, whatever the sides are. */
static enum decision_kind judge_figures(const struct result *result)
{
    const struct exception *terms = &result->decision->terms;
    const struct mean *mean = &result->decision->target->means[result->side];
    double zone_pct = result->decisions->zone_pct;
    enum decision_kind own = judge_figure(&findings_primary(result->workload, result->side)->figure,
                                          result->workload->sides[result->side].withheld,
                                          terms->worst_budget_pct, zone_pct);
    enum decision_kind all =
        mean->parts ? judge_figure(&mean->figure, mean->withheld, terms->budget_pct, zone_pct)
                    : own;
    return own < all ? own : all;
}

/* Sides that are commands, imported samples or prebuilt files never get a decision. */
static bool can_be_decided(const struct decisions *decisions)
{
    const struct plan *plan = &decisions->findings->study->plan;
    return plan_origin(plan) == ORIGIN_BUILT && judged_side_is_fit(plan, decisions->side);
}

static enum decision_kind follow_decision(const struct result *result)
{
    const struct decision *decision = result->decision;
    enum decision_kind own = judge_figures(result);
    if (result->side != result->decisions->side)
        return own == DECISION_KEEP ? own : DECISION_UNDECIDED;
    /* That interval includes the luck of the link, so a cost beyond it is real. */
    if (text_equal(decision->obstacle, CODE_SINGLE_LAYOUT) && own == DECISION_OPT_OUT)
        return own;
    const struct workload_findings *deciding = decision->deciding.workload;
    return decision->kind == DECISION_OPT_OUT && deciding && deciding != result->workload
               ? own
               : decision->kind;
}

static char *describe_outcome(const struct result *result, enum decision_kind kind)
{
    static const char *const words[] = {[DECISION_OPT_OUT] = "It is over",
                                        [DECISION_UNDECIDED] = "It is not shown to be within",
                                        [DECISION_KEEP] = "It is within"};
    const struct decision *decision = result->decision;
    bool decides = can_be_decided(result->decisions);
    if (decides && result->side != result->decisions->side)
        return xasprintf("The decision goes by '%s', and not by this variant.",
                         findings_label(result->decisions->findings, result->decisions->side));
    if (!decides || kind != decision->kind)
        return xasprintf("%s the budget of %g%% for the mean and %g%% for each workload.%s",
                         words[kind], decision->terms.budget_pct, decision->terms.worst_budget_pct,
                         decision->opted_out ? " It has opted out already." : "");
    AUTO_FREE char *grounds = describe_decision(decision, result->decisions);
    return xasprintf("%s: %s", decision_names[kind], grounds);
}

static void add_case(struct junit *junit, const struct result *result)
{
    const struct findings *findings = result->decisions->findings;
    const struct workload_findings *workload = result->workload;
    enum decision_kind kind =
        can_be_decided(result->decisions) ? follow_decision(result) : judge_figures(result);
    bool invalid = findings_primary(workload, result->side)->figure.verdict == VERDICT_INVALID;
    AUTO_FREE char *figure = describe_figure(result);
    AUTO_FREE char *outcome = describe_outcome(result, kind);
    AUTO_FREE char *message = invalid ? xstrdup(figure) : xasprintf("%s. %s", figure, outcome);
    AUTO_FREE char *package = findings_name(findings, workload->target->name, workload->arch);
    AUTO_FREE char *name =
        xasprintf("%s (%s against %s)", workload->record->name,
                  findings_label(findings, result->side), findings_label(findings, 0));
    bool fails = kind == DECISION_OPT_OUT && !result->decision->opted_out;
    junit_add(junit, &(struct junit_case){package, name, workload->record->series.spent_s,
                                          invalid                      ? JUNIT_ERROR
                                          : fails                      ? JUNIT_FAILED
                                          : kind == DECISION_UNDECIDED ? JUNIT_SKIPPED
                                                                       : JUNIT_PASSED,
                                          verdict_names[invalid ? VERDICT_INVALID : VERDICT_SLOWER],
                                          message});
}

void report_junit(struct strbuf *out, const struct findings *findings,
                  const struct report_options *options)
{
    AUTO(decisions) decisions = decisions_of(findings, options->policy);
    AUTO(junit) junit = {0};
    for (size_t side = 1; side < findings->side_count; side++)
        for (size_t t = 0; t < decisions.count; t++)
            for (size_t w = 0; w < findings->targets[t].workload_count; w++)
                add_case(&junit, &(struct result){&decisions, &decisions.items[t],
                                                  &findings->targets[t].workloads[w], side});
    junit_render(&junit, out, "fpab");
}
