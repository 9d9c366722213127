#include "analysis/report/html_package.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/report/details.h"
#include "analysis/report/flame.h"
#include "analysis/report/forest.h"
#include "analysis/report/markup.h"
#include "analysis/report/notes.h"
#include "analysis/report/phrases.h"
#include "analysis/report/profile_tables.h"
#include "analysis/stats/numeric.h"
#include "analysis/study/pairing.h"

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

static void draw_pairs(struct strbuf *out, const struct comparison *primary, size_t most)
{
    AUTO(pairing) all = pairing_by_layout(primary->workload, primary->metric, primary->side);
    if (!all.count || primary->workload->unpaired)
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

static void add_result(struct strbuf *out, const struct comparison *primary,
                       const struct plan *plan)
{
    const struct workload_record *workload = primary->workload;
    const struct figure *figure = &primary->figure;
    AUTO_FREE char *interval = phrase_interval(&figure->interval);
    AUTO_FREE char *link = phrase_interval(&primary->default_link.interval);
    markup(out, "<p><b>%+.2f%%</b> in %s under %s (95%% interval %s): %s. %zu %s %s",
           figure->interval.change_pct, primary->metric, plan->variants.items[primary->side],
           interval, verdict_names[figure->verdict], figure->pairs,
           workload->unpaired ? "unpaired" : schedule_names[workload->schedule],
           workload->unpaired ? "runs a side" : "pairs");
    markup(out, workload->single_layout ? " on a single layout" : " over %zu layouts",
           figure->units);
    markup(out, "; %s.", proof_status_names[workload->proof]);
    if (!workload->single_layout && !isnan(primary->default_link.interval.low_pct))
        markup(out, " The default link alone reads %+.2f%% (%s).",
               primary->default_link.interval.change_pct, link);
    if (!isnan(primary->spread.layout_sd))
        markup(out, " A pair's standard deviation is %.1f points from layouts and %.1f from runs.",
               100 * primary->spread.layout_sd, 100 * primary->spread.run_sd);
    markup(out, "</p>\n");
}

static void add_profile(struct strbuf *out, const struct workload_record *workload,
                        const struct plan *plan, bool compact)
{
    const struct profile *profile = workload->profile;
    AUTO(profile_tables) tables = profile_tables_of(profile, plan, PROFILE_ROWS);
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
        AUTO_FREE char *title =
            xasprintf("%s under %s, unwound by %s", workload->name, plan->variants.items[side],
                      i == side ? "frame pointers" : "DWARF");
        flame_svg(out, profile,
                  i == side ? &profile->sides[side].by_frames : &profile->sides[side].by_dwarf,
                  title, 0.7);
    }
    markup(out, "</div></details>\n");
}

static void add_side(struct strbuf *out, const struct comparison *primary,
                     const struct comparison *end, const struct plan *plan, bool compact)
{
    if (!primary->figure.pairs) {
        markup(out, "<pre>%s</pre>\n", notes_why_no_figure(primary));
        return;
    }
    add_result(out, primary, plan);
    draw_pairs(out, primary, compact ? 40 : 400);
    AUTO(table) metrics = details_metrics(primary, end, plan);
    AUTO(table) census = details_census(primary->workload, plan);
    markup(out, "<div class=\"columns\">");
    html_table(out, &metrics);
    if (primary->side + 1 == plan->variants.count)
        html_table(out, &census);
    markup(out, "</div>\n");
}

static void add_workload(struct strbuf *out, const struct findings *findings, size_t target,
                         const struct workload_record *workload, bool compact)
{
    const struct plan *plan = &findings->study->plan;
    markup(out, "<h3>%s</h3>", workload->name);
    if (workload->about)
        markup(out, "<p class=\"small\">%s</p>", workload->about);
    for (size_t side = 1; side < plan->variants.count; side++) {
        struct span span = findings_span(findings, target, side);
        for (const struct comparison *at = span.first; at < span.end; at++)
            if (at->primary && at->workload == workload)
                add_side(out, at, span.end, plan, compact);
    }
    if (workload->profile)
        add_profile(out, workload, plan, compact);
}

void html_package(struct strbuf *out, const struct decisions *decisions,
                  const struct decision *decision, bool compact)
{
    const struct study *study = decisions->findings->study;
    const struct target_record *target = decision->target;
    size_t index = (size_t)(target - study->targets);
    AUTO_FREE char *change = phrase_change(&decision->overall);
    AUTO_FREE char *grounds = phrase_decision(decision);
    AUTO_FREE char *loss = phrase_loss(decision, decisions->side);
    AUTO_FREE char *command = phrase_extension(decision, &study->plan, "STUDY");
    markup(out,
           "<details class=\"package\" id=\"p%zu\"%s><summary><b>%s</b><span "
           "class=\"%s\">%s</span><span>%s</span></summary>\n<p>%s %s</p>",
           index, compact ? "" : " open", target->name, decision_names[decision->kind],
           decision_names[decision->kind], change, grounds, loss ? loss : "");
    AUTO_FREE char *where = details_machine(&target->machine);
    if (target->merged)
        markup(out, "<p class=\"small\">Measured on %s.</p>", where);
    if (command)
        markup(out, "<pre>%s</pre>", command);
    for (size_t i = 0; i < target->workload_count; i++)
        add_workload(out, decisions->findings, index, &target->workloads[i], compact);
    markup(out, "</details>\n");
}
