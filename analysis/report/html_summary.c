#include "analysis/report/html_summary.h"

#include "analysis/pooled/replicates.h"
#include "analysis/render/markup.h"
#include "analysis/report/forest.h"
#include "analysis/report/phrases.h"
#include "analysis/report/processors.h"

static void add_overall(struct strbuf *out, const struct decisions *decisions, size_t index)
{
    const struct findings *findings = decisions->findings;
    const struct mean *overall = &findings->overalls[index].means[decisions->side];
    markup(out, index ? "<div class=\"wide\"><b>" : "<div class=\"wide\"><b id=\"overall\">");
    if (!overall->parts) {
        markup(out, "No result</b><span>Nothing valid was measured.</span></div>");
        return;
    }
    AUTO_FREE char *change = phrase_change(&overall->figure.interval);
    AUTO_FREE char *named = findings_name(findings, change, findings->overalls[index].arch);
    AUTO_FREE char *interval = phrase_interval(&overall->figure.interval);
    AUTO_FREE char *headline = processors_headline(overall, true);
    markup(out,
           "%s</b><span>95%% interval %s, %s against %s%s%s. Positive is slower. %s</span></div>",
           named, interval, findings_label(findings, decisions->side), findings_label(findings, 0),
           overall->left_out ? ", with failures left out" : "",
           overall->proven && !overall->single_layout ? "" : ", not all proven over layouts",
           headline);
}

static void add_answer(struct strbuf *out, const struct decisions *decisions)
{
    static const enum decision_kind order[] = {DECISION_KEEP, DECISION_OPT_OUT, DECISION_UNDECIDED};
    markup(out, "<div class=\"answer\">");
    for (size_t i = 0; i < decisions->findings->overall_count; i++)
        add_overall(out, decisions, i);
    for (size_t i = 0; i < COUNT_OF(order); i++)
        markup(out, "<div><b class=\"%s\">%zu</b><span>%s</span></div>", decision_names[order[i]],
               decisions->tally[order[i]], decision_names[order[i]]);
    AUTO_FREE char *where = processors_of_decisions(decisions);
    markup(out, "</div>\n<p id=\"where\">%s", where);
    const struct replicates *replicates = decisions->findings->replicates;
    if (replicates && replicates->apart_count)
        markup(
            out,
            " Results that are no replicates of the rest are <a href=\"#apart\">listed apart</a>.");
    markup(out, "</p>\n");
}

/* From the decision on, to the end of the row. */
static void add_figures(struct strbuf *out, const struct forest *forest,
                        const struct forest_row *row, bool provisional)
{
    AUTO_FREE char *change = phrase_change(&row->printed);
    AUTO_FREE char *range = phrase_interval(&row->printed);
    AUTO_FREE char *elsewhere = forest_elsewhere(row);
    bool several = forest->processors.count > 0;
    markup(out, "<td class=\"%s\">%s", row->kind, row->kind);
    if (several && provisional)
        markup(out, " <small>provisional</small>");
    markup(out, "</td><td class=\"r\">%s</td><td class=\"r faint\">%s", change, range);
    if (several)
        markup(out, " <small>%s</small>", elsewhere);
    markup(out, "</td><td class=\"plot\"><svg aria-hidden=\"true\"");
    markup(out, several ? " style=\"height:%zupx\">" : ">", forest->row_height);
    forest_draw(out, forest, row);
    markup(out, "</svg></td></tr>\n");
}

static void add_overall_rows(struct strbuf *out, const struct forest *forest,
                             const struct decisions *decisions, const struct overall *overall)
{
    const struct findings *findings = decisions->findings;
    for (size_t side = 1; side < findings->side_count; side++) {
        if (!overall->means[side].parts)
            continue;
        AUTO_FREE char *name = findings->side_count > 2
                                   ? xasprintf("all, %s", findings_label(findings, side))
                                   : xstrdup("all packages");
        AUTO_FREE char *label = findings_name(findings, name, overall->arch);
        struct forest_row row =
            forest_row_of_all(&overall->means[side], decisions->policy->budget_pct);
        markup(out, "<tr><td>%s</td>", label);
        add_figures(out, forest, &row, false);
    }
}

static void add_key(struct strbuf *out, const struct strlist *processors)
{
    for (size_t i = 0; i < processors->count; i++) {
        AUTO_FREE char *colour = forest_colour(i);
        markup(out, i ? "" : "<ul class=\"key small\">");
        markup(out, "<li><i class=\"%s\"></i>%s</li>", colour, processors->items[i]);
    }
    markup(out, processors->count ? "</ul>\n" : "");
}

void html_summary(struct strbuf *out, const struct decisions *decisions,
                  const struct decision *ranked)
{
    const struct findings *findings = decisions->findings;
    AUTO(forest) forest = forest_of(decisions);
    add_answer(out, decisions);
    add_key(out, &forest.processors);
    markup(out, "<div class=\"tools\" hidden><input id=\"search\" type=\"search\" "
                "placeholder=\"Find a package\" aria-label=\"Find a package\"><select "
                "id=\"choice\" aria-label=\"Decision\"><option value=\"\">all "
                "decisions<option>keep<option>opt-out<option>undecided</select><span id=\"count\" "
                "class=\"small\"></span></div>\n");
    markup(out,
           "<div class=\"%s\"><table id=\"forest\" class=\"%s\"><thead><tr><th>package</th><th>"
           "decision</th><th class=\"r\">%s</th><th class=\"r\">interval</th><th class=\"plot\">"
           "<svg aria-hidden=\"true\">",
           decisions->count > MAX_ROOMY ? "long" : "", decisions->several ? "several" : "",
           decisions->several ? "mean" : "overhead");
    forest_axis(out, &forest.scale, decisions->policy->budget_pct);
    markup(out, "</svg></th></tr></thead><tbody>\n");
    for (const struct decision *decision = ranked; decision < ranked + decisions->count;
         decision++) {
        struct forest_row row = forest_row_of(&forest, decision);
        markup(out, "<tr><td><a href=\"#p%zu\">%s</a></td>",
               (size_t)(decision->target - findings->targets), decision->target->label);
        add_figures(out, &forest, &row, decision->provisional);
    }
    markup(out, "</tbody><tfoot>");
    for (size_t i = 0; i < findings->overall_count; i++)
        add_overall_rows(out, &forest, decisions, &findings->overalls[i]);
    AUTO_FREE char *policy = phrase_policy(decisions);
    markup(out,
           "</tfoot></table></div>\n<p class=\"small\">%s %s A package with a mean within budget "
           "can still be held back by one workload. See the <a href=\"#threats\">threats to "
           "validity</a>.</p>\n",
           forest_caption(&forest), policy);
}
