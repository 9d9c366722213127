#include <math.h>
#include <string.h>

#include "analysis/report/details.h"
#include "analysis/report/factorial_table.h"
#include "analysis/report/notes.h"
#include "analysis/report/phrases.h"
#include "analysis/report/profiles.h"
#include "analysis/report/report.h"

enum { MIN_PLOT = 13, MAX_PLOT = 41 };

struct axis {
    double low, high, margin;
    size_t width; /* 0: no room for a plot */
};

static struct axis axis_for(const struct findings *findings, size_t side)
{
    double margin = findings->margin_pct;
    struct axis axis = {-1.5 * margin, 1.5 * margin, margin, 0};
    for (size_t i = 0; i < findings->comparison_count; i++) {
        const struct comparison *comparison = &findings->comparisons[i];
        if (comparison->primary && comparison->side == side) {
            axis.low = fmin(axis.low, comparison->figure.interval.low_pct);
            axis.high = fmax(axis.high, comparison->figure.interval.high_pct);
        }
    }
    /* One huge interval must not squeeze the margin into zero's column. */
    axis.low = fmax(axis.low, -6 * margin);
    axis.high = fmin(axis.high, 8 * margin);
    return axis;
}

static size_t axis_column(const struct axis *axis, double pct)
{
    double place = (fmin(fmax(pct, axis->low), axis->high) - axis->low) / (axis->high - axis->low);
    return (size_t)lround(place * (double)(axis->width - 1));
}

static void add_plot(struct table *table, const struct axis *axis, const struct interval *interval)
{
    char plot[MAX_PLOT + 1] = {0};
    memset(plot, ' ', axis->width);
    if (axis->width && !interval) {
        plot[axis_column(axis, 0)] = '0';
    } else if (axis->width) {
        plot[axis_column(axis, -axis->margin)] = plot[axis_column(axis, axis->margin)] = ':';
        plot[axis_column(axis, 0)] = '|';
        if (!isnan(interval->low_pct)) {
            for (size_t i = axis_column(axis, interval->low_pct);
                 i <= axis_column(axis, interval->high_pct); i++)
                plot[i] = plot[i] == '|' ? '+' : '-';
            plot[axis_column(axis, interval->change_pct)] = '*';
        }
        if (interval->low_pct < axis->low)
            plot[0] = '<';
        if (interval->high_pct > axis->high)
            plot[axis->width - 1] = '>';
    }
    table_add(table, "%s", plot);
}

static void add_figure(struct table *table, const struct axis *axis, const struct figure *figure,
                       const char *verdict)
{
    const struct interval *interval = &figure->interval;
    strlist_take(&table->cells, phrase_change(interval));
    strlist_take(&table->cells, phrase_interval(interval));
    add_plot(table, axis, interval);
    table_add(table, "%s", verdict ? verdict : verdict_names[figure->verdict]);
}

static void add_comparison(struct table *table, const struct axis *axis,
                           const struct comparison *comparison)
{
    const struct workload_record *workload = comparison->workload;
    bool failed = workload_has_failed(workload, comparison->target);
    table_add(table, "%s/%s", comparison->target->name, workload->name);
    add_figure(table, axis, &comparison->figure, failed ? "failed" : NULL);
    table_add(table, "%s", failed ? "-" : proof_status_names[workload->proof]);
    if (comparison->figure.pairs) {
        const struct interval *link = &comparison->default_link.interval;
        table_add(table, "%zu", comparison->figure.pairs);
        if (workload->single_layout)
            table_add(table, "single layout");
        else if (!isnan(link->low_pct))
            table_add(table, "%+.1f +/-%.1f", link->change_pct,
                      (link->high_pct - link->low_pct) / 2);
        else if (!isnan(link->change_pct))
            table_add(table, "%+.1f", link->change_pct);
    }
    table_end_row(table);
}

static void add_mean(struct table *table, const struct axis *axis, const struct mean *mean)
{
    /* The mean of one part would only repeat the line above. */
    if (mean->parts < 2)
        return;
    table_add(table, "%s geomean%s", mean->target ? mean->target->name : "suite",
              mean->left_out ? " (partial)" : "");
    add_figure(table, axis, &mean->figure, NULL);
    table_add(table, "%s", proof_status_names[mean->proven ? PROOF_PROVEN : PROOF_UNPROVEN]);
    table_end_row(table);
}

static void fill_table(struct table *table, const struct findings *findings, size_t side,
                       const struct axis *axis)
{
    STRLIST_ADD(&table->cells, "workload", "change", "95% interval");
    add_plot(table, axis, NULL);
    STRLIST_ADD(&table->cells, "verdict", "proof",
                findings->study->plan.imports.count ? "runs" : "pairs", "default link");
    const struct comparison *comparison = findings->comparisons;
    const struct mean *mean = findings->means;
    const struct comparison *comparisons_end = comparison + findings->comparison_count;
    size_t means_left = findings->mean_count;
    for (; means_left && mean->side < side; means_left--)
        mean++;
    for (; comparison < comparisons_end; comparison++) {
        if (comparison->side != side)
            continue;
        if (comparison->primary)
            add_comparison(table, axis, comparison);
        bool last = comparison + 1 == comparisons_end || comparison[1].side != side ||
                    comparison[1].target != comparison->target;
        if (last && means_left && mean->side == side && mean->target == comparison->target) {
            add_mean(table, axis, mean++);
            means_left--;
        }
    }
    if (means_left && mean->side == side)
        add_mean(table, axis, mean);
}

static void render_heading(struct strbuf *out, const struct findings *findings, size_t side,
                           bool has_plot, size_t width)
{
    AUTO(strlist) metrics = {0};
    for (size_t i = 0; i < findings->comparison_count; i++)
        if (findings->comparisons[i].primary && findings->comparisons[i].figure.pairs)
            strlist_add_unique(&metrics, findings->comparisons[i].metric);
    AUTO_FREE char *names = strlist_join(&metrics, " or ");
    char *const *variants = findings->study->plan.variants.items;
    AUTO_FREE char *heading =
        xasprintf("%s against %s%s%s. Positive is worse; %s %g%% margin.", variants[side],
                  variants[0], metrics.count ? ", by " : "", names,
                  has_plot ? "':' marks the" : "negligible is within the", findings->margin_pct);
    if (side > 1)
        strbuf_putc(out, '\n');
    paragraph_render(out, "", heading, width);
    strbuf_putc(out, '\n');
}

static void render_side(struct strbuf *out, const struct findings *findings, size_t side,
                        size_t width)
{

    struct axis axis = axis_for(findings, side);
    AUTO(table) table = {.alignment = "lrrlllrr"};
    fill_table(&table, findings, side, &axis);
    size_t used = table_width(&table) + 2;
    table_release(&table);
    if (width >= FULL_WIDTH || width >= used + MIN_PLOT)
        axis.width = (size_t)fmin(fmax((double)width - (double)used, MIN_PLOT), MAX_PLOT);
    render_heading(out, findings, side, axis.width > 0, width);
    fill_table(&table, findings, side, &axis);
    table_render(&table, out, width);
}

void report_text(struct strbuf *out, const struct findings *findings,
                 const struct report_options *options)
{
    const struct plan *plan = &findings->study->plan;
    AUTO_FREE char *warning = phrase_warning(findings->study);
    if (warning) {
        paragraph_render(out, "", warning, options->width);
        strbuf_putc(out, '\n');
    }
    for (size_t side = 1; findings->comparison_count && side < plan->variants.count; side++)
        render_side(out, findings, side, options->width);
    AUTO_FREE char *caption = factorial_caption(findings);
    AUTO(table) square = factorial_table(findings);
    if (caption) {
        strbuf_putc(out, '\n');
        paragraph_render(out, "", caption, options->width);
        strbuf_putc(out, '\n');
        table_render(&square, out, options->width);
    }
    AUTO(strlist) notes = {0};
    notes_collect(&notes, findings);
    if (notes.count)
        strbuf_putc(out, '\n');
    for (size_t i = 0; i < notes.count; i++)
        paragraph_render(out, "- ", notes.items[i], options->width);
    if (options->details) {
        details_render(out, findings, options->width);
        profiles_text(out, findings->study, &(struct strlist){0}, options->width);
    }
}
