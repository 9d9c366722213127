#include "analysis/report/html_package.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/pooled/replicates.h"
#include "analysis/render/flame.h"
#include "analysis/render/markup.h"
#include "analysis/report/details.h"
#include "analysis/report/forest.h"
#include "analysis/report/phrases.h"
#include "analysis/report/processors.h"
#include "analysis/report/profile_tables.h"
#include "analysis/stats/numeric.h"
#include "analysis/study/pairing.h"
#include "analysis/wording/sentences.h"

enum { PLOT_HEIGHT = 130, BINS = 20, PROFILE_ROWS = 6 };
/* Across the plot, in percent: the pairs, then their histogram. */
static const double pairs_left = 9, pairs_width = 75, bars_left = 86, bars_width = 14;

static double height_of(const struct scale *scale, double pct)
{
    return PLOT_HEIGHT * (1 - scale_place(scale, pct) / 100);
}

static void draw_grid(struct strbuf *out, const struct scale *scale,
                      const struct interval *interval)
{
    for (int tick = (int)ceil(scale->low / scale->step); tick * scale->step < scale->high; tick++) {
        double y = height_of(scale, tick * scale->step);
        markup(out,
               "<line class=\"%s\" x1=\"%g%%\" x2=\"100%%\" y1=\"%.0f\" y2=\"%.0f\"/><text "
               "class=\"tick\" x=\"%g%%\" dx=\"-4\" y=\"%.0f\">%g%%</text>",
               tick ? "grid" : "zero", pairs_left, y, y, pairs_left, y, tick * scale->step);
    }
    double top = height_of(scale, interval->high_pct);
    if (!isnan(interval->low_pct))
        markup(out, "<rect class=\"band\" x=\"%g%%\" width=\"%g%%\" y=\"%.1f\" height=\"%.1f\"/>",
               pairs_left, 100 - pairs_left, top,
               fmax(height_of(scale, interval->low_pct) - top, 1));
}

static void draw_histogram(struct strbuf *out, const struct scale *scale, const double *changes,
                           size_t count)
{
    double bins[BINS] = {0}, fullest = 1;
    for (size_t i = 0; i < count; i++)
        fullest = fmax(
            fullest,
            ++bins[MIN((size_t)(height_of(scale, changes[i]) / PLOT_HEIGHT * BINS), BINS - 1)]);
    for (size_t i = 0; i < BINS; i++)
        if (bins[i] > 0)
            markup(
                out,
                "<rect class=\"bar drawn\" x=\"%g%%\" width=\"%.1f%%\" y=\"%.1f\" height=\"5.5\"/>",
                bars_left, bars_width * bins[i] / fullest, (double)i * PLOT_HEIGHT / BINS);
}

static void draw_pairs(struct strbuf *out, const struct workload_findings *workload, size_t side,
                       size_t most)
{
    const struct comparison *primary = findings_primary(workload, side);
    AUTO(pairing) all = pairing_by_layout(workload->record, primary->metric, side);
    if (!all.count || workload->record->unpaired)
        return;
    AUTO_FREE double *changes = xcalloc(all.count, sizeof(double));
    for (size_t i = 0; i < all.count; i++)
        changes[i] = 100 * expm1(fmin(all.pairs[i].log_ratio, 10));
    struct trimmed bulk = numeric_trim(changes, all.count, all.count / 30);
    struct scale scale = scale_over(fmin(bulk.low, 0), fmax(bulk.high, 0));
    size_t fixed = all.count - primary->figure.pairs, stride = (all.count + most - 1) / most;

    markup(out,
           "<figure><svg class=\"pairs\" height=\"%d\" role=\"img\" aria-label=\"The change in "
           "each pair\">",
           PLOT_HEIGHT);
    draw_grid(out, &scale, &primary->figure.interval);
    draw_histogram(out, &scale, changes + fixed, all.count - fixed);
    for (size_t i = 0; i < all.count; i += stride)
        markup(out, "<circle class=\"%s\" cx=\"%.1f%%\" cy=\"%.0f\" r=\"2.5\"/>",
               i < fixed ? "default" : "drawn",
               pairs_left + pairs_width * ((double)i + 0.5) / (double)all.count,
               height_of(&scale, changes[i]));
    markup(out, "</svg><figcaption>");
    markup(out, stride > 1 ? "One pair in %zu" : "Each pair", stride);
    markup(
        out,
        fixed ? ", in the order measured: <span class=\"default\">on the default link</span>, then "
                "<span class=\"drawn\">on drawn layouts</span>, with their spread at the right."
              : ", in the order measured, with their spread at the right.");
    markup(out,
           " The band is the 95%% interval; extremes sit at the edge.</figcaption></figure>\n");
}

static void add_result(struct strbuf *out, const struct workload_findings *workload, size_t side,
                       const struct plan *plan)
{
    const struct workload_record *record = workload->record;
    const struct side_findings *own = &workload->sides[side];
    const struct figure *figure = &own->metrics[0].figure;
    AUTO_FREE char *interval = phrase_interval(&figure->interval);
    AUTO_FREE char *link = phrase_interval(&own->default_link.interval);
    markup(out, "<p><b>%+.2f%%</b> in %s under %s (95%% interval %s): %s. %zu %s %s",
           figure->interval.change_pct, own->metrics[0].metric, plan->variants.items[side],
           interval, verdict_names[figure->verdict], figure->pairs,
           record->unpaired ? "unpaired" : schedule_names[record->schedule],
           record->unpaired ? "runs a side" : "pairs");
    markup(out, record->single_layout ? " on a single layout" : " over %zu layouts", figure->units);
    markup(out, "; %s.", proof_status_names[workload->proof.status]);
    if ((!record->single_layout || figure->estimate.luck > 0) &&
        !isnan(own->default_link.interval.low_pct))
        markup(out, " The default link alone reads %+.2f%% (%s).",
               own->default_link.interval.change_pct, link);
    if (!isnan(own->spread.layout_sd))
        markup(out, " A pair's standard deviation is %.1f points from layouts and %.1f from runs.",
               100 * own->spread.layout_sd, 100 * own->spread.run_sd);
    markup(out, "</p>\n");
}

static void add_profile(struct strbuf *out, const struct workload_findings *workload,
                        const struct plan *plan, bool compact)
{
    const struct profile *profile = workload->profile->record;
    AUTO(sections) tables = profile_tables_of(workload, plan, PROFILE_ROWS);
    for (size_t i = 0; i < tables.count; i++) {
        markup(out, "<p class=\"caption\">%s</p>", tables.items[i].caption);
        html_table(out, &tables.items[i].table);
    }
    if (compact)
        return;
    markup(out, "<details class=\"more-of\"><summary>Flame graphs, as a profiler that walks frame "
                "pointers sees each variant, and as DWARF does</summary><div class=\"scroll\">");
    for (size_t i = 0; i <= profile->side_count; i++) {
        size_t side = MIN(i, profile->side_count - 1);
        size_t unwinder = i == side ? UNWINDER_FRAMES : UNWINDER_REFERENCE;
        AUTO_FREE char *title =
            xasprintf("%s under %s, unwound by %s", workload->record->name,
                      plan->variants.items[side], unwinder_names[unwinder].title);
        flame_svg(out, profile, &profile->sides[side].by[unwinder].tree, title, 0.7);
    }
    markup(out, "</div></details>\n");
}

static void add_side(struct strbuf *out, const struct workload_findings *workload, size_t side,
                     const struct plan *plan, bool compact)
{
    if (!findings_primary(workload, side)->figure.pairs) {
        AUTO_FREE char *why = sentence_of(findings_primary(workload, side)->reason);
        markup(out, "<pre>%s</pre>\n", why);
        return;
    }
    add_result(out, workload, side, plan);
    draw_pairs(out, workload, side, compact ? 40 : 400);
    AUTO(table) metrics = details_metrics(workload, side, plan);
    AUTO(table) census = details_census(workload->record, plan);
    AUTO(table) time = details_time(workload->record, plan);
    markup(out, "<div class=\"columns\">");
    html_table(out, &metrics);
    if (side + 1 == plan->side_count)
        html_table(out, &census);
    if (side + 1 == plan->side_count && time.cells.count > strlen(time.alignment))
        html_table(out, &time);
    markup(out, "</div>\n");
}

static void add_workload(struct strbuf *out, const struct workload_findings *workload,
                         const struct plan *plan, bool compact)
{
    markup(out, "<h3>%s</h3>", workload->record->name);
    if (workload->record->about)
        markup(out, "<p class=\"small\">%s</p>", workload->record->about);
    if (workload->replicates)
        markup(out, "<p class=\"caption\">In one study, %s:</p>",
               workload->replicates->lead.sitting->name);
    for (size_t side = 1; side < plan->side_count; side++)
        add_side(out, replicates_lead(workload), side, plan, compact);
    if (workload->profile)
        add_profile(out, workload, plan, compact);
}

static void add_cell(struct strbuf *out, char *owned)
{
    AUTO_FREE char *text = owned;
    markup(out, "<td class=\"r\">%s</td>", text);
}

/* A package's mean, or one of its workloads. */
struct answers {
    const char *name;
    const struct figure *figure;
    const struct scope *scope;
};

static void add_processor(struct strbuf *out, const struct decision *decision, const char *name,
                          const struct answers *columns, size_t count)
{
    const struct decision *own = decision_on(decision, name);
    const char *kind = own ? decision_names[own->kind] : "";
    AUTO(strbuf) cells = {0};
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        const struct processor_figure *there = scope_find(columns[i].scope, name);
        add_cell(&cells, phrase_reach(there ? &there->interval : &NO_INTERVAL));
        any |= there != NULL;
    }
    if (!any)
        return;
    markup(out, "<tr><td>%s</td><td class=\"%s\">%s</td>", name, kind, kind);
    strbuf_puts(out, strbuf_text(&cells));
}

static void add_answers(struct strbuf *out, const struct decision *decision, size_t side,
                        const struct strlist *processors)
{
    const struct target_findings *target = decision->target;
    size_t count = target->workload_count > 1 ? target->workload_count + 1 : 1;
    AUTO_FREE struct answers *columns = xcalloc(count, sizeof(*columns));
    columns[0] = (struct answers){"package", &decision->mean->figure, &decision->mean->scope};
    for (size_t i = 1; i < count; i++) {
        const struct comparison *primary = findings_primary(&target->workloads[i - 1], side);
        columns[i] = (struct answers){target->workloads[i - 1].record->name, &primary->figure,
                                      &primary->scope};
    }
    markup(out, "<div class=\"scroll\"><table><tr><th>processor</th><th>decision</th>");
    for (size_t i = 0; i < count; i++)
        markup(out, "<th class=\"r\">%s</th>", columns[i].name);
    for (size_t i = 0; i < processors->count; i++)
        add_processor(out, decision, processors->items[i], columns, count);
    markup(out, "<tr class=\"sum\"><td>mean over processors</td><td></td>");
    for (size_t i = 0; i < count; i++)
        add_cell(out, phrase_reach(&columns[i].figure->interval));
    markup(out, "<tr><td>elsewhere</td><td></td>");
    for (size_t i = 0; i < count; i++)
        add_cell(out, phrase_interval(&columns[i].scope->elsewhere));
    markup(out, "</table></div>\n");
}

void html_package(struct strbuf *out, const struct decisions *decisions,
                  const struct decision *decision, const struct strlist *processors, bool compact)
{
    const struct findings *findings = decisions->findings;
    const struct target_findings *target = decision->target;
    AUTO_FREE char *change =
        phrase_change(decision->mean ? &decision->mean->figure.interval : &NO_INTERVAL);
    AUTO_FREE char *grounds = phrase_decision(decision, decisions);
    AUTO_FREE char *scope = decision->provisional ? processors_of_decision(decision) : NULL;
    AUTO_FREE char *loss = phrase_loss(decision, decisions->side);
    AUTO_FREE char *command = phrase_extension(decision, findings, "STUDY");
    markup(out,
           "<details class=\"package\" id=\"p%zu\"%s><summary><b>%s</b><span "
           "class=\"%s\">%s</span><span>%s</span></summary>\n<p>%s %s %s</p>",
           (size_t)(target - findings->targets), compact ? "" : " open", target->label,
           decision_names[decision->kind], decision_names[decision->kind], change, grounds,
           scope ? scope : "", loss ? loss : "");
    AUTO_FREE char *where = details_machine(&target->record->machine);
    if (target->record->merged && !findings->replicates)
        markup(out, "<p class=\"small\">Measured on %s.</p>", where);
    if (command)
        markup(out, "<pre>%s</pre>", command);
    if (findings->replicates && decision->mean)
        add_answers(out, decision, decisions->side, processors);
    for (size_t i = 0; i < target->workload_count; i++)
        add_workload(out, &target->workloads[i], &findings->study->plan, compact);
    markup(out, "</details>\n");
}
