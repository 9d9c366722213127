#include <math.h>
#include <string.h>

#include "analysis/proof/origin.h"
#include "analysis/report/details.h"
#include "analysis/report/factorial_table.h"
#include "analysis/report/notes.h"
#include "analysis/report/phrases.h"
#include "analysis/report/processors.h"
#include "analysis/report/profiles.h"
#include "analysis/report/report.h"
#include "analysis/report/studies.h"
#include "analysis/wording/sentences.h"

enum { MIN_PLOT = 13, MAX_PLOT = 41 };

static const char answers[] =
    " The mean is over processors, each with the same weight: '4 on 3' is four studies on three of "
    "them. 'elsewhere' is where a study on another processor should fall.";

struct axis {
    double low, high, margin;
    size_t width; /* 0: no room for a plot */
};

static struct axis axis_for(const struct findings *findings, size_t side)
{
    double margin = findings->margin_pct;
    struct axis axis = {-1.5 * margin, 1.5 * margin, margin, 0};
    for (size_t w = 0; w < findings->workload_count; w++) {
        const struct interval *interval =
            &findings_primary(&findings->workloads[w], side)->figure.interval;
        axis.low = fmin(axis.low, interval->low_pct);
        axis.high = fmax(axis.high, interval->high_pct);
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

/* The last two columns, for several studies. */
static void add_scope(struct table *table, const struct scope *scope)
{
    table_add(table, "%zu on %zu", scope->replicates, scope->processor_count);
    strlist_take(&table->cells, phrase_interval(&scope->elsewhere));
}

static void add_workload(struct table *table, const struct axis *axis,
                         const struct workload_findings *workload, size_t side)
{
    const struct figure *figure = &findings_primary(workload, side)->figure;
    table_add(table, "%s", workload->label);
    add_figure(table, axis, figure, workload->failed ? "failed" : NULL);
    table_add(table, "%s", workload->failed ? "-" : proof_status_names[workload->proof.status]);
    if (figure->pairs && workload->replicates) {
        add_scope(table, &findings_primary(workload, side)->scope);
    } else if (figure->pairs) {
        const struct interval *link = &workload->sides[side].default_link.interval;
        table_add(table, "%zu", figure->pairs);
        if (workload->record->single_layout &&
            !(figure->estimate.luck > 0 && !isnan(link->low_pct)))
            table_add(table, "single layout");
        else if (!isnan(link->low_pct))
            table_add(table, "%+.1f +/-%.1f%s", link->change_pct,
                      (link->high_pct - link->low_pct) / 2,
                      workload->record->single_layout ? ", single layout" : "");
        else if (!isnan(link->change_pct))
            table_add(table, "%+.1f", link->change_pct);
    }
    table_end_row(table);
}

static void add_mean(struct table *table, const struct axis *axis, const struct mean *mean,
                     const char *name, bool pooled)
{
    /* The mean of one part would only repeat the line above. */
    if (mean->parts < 2)
        return;
    table_add(table, "%s geomean%s", name, mean->left_out ? " (partial)" : "");
    add_figure(table, axis, &mean->figure, NULL);
    table_add(table, "%s", proof_status_names[mean->proven ? PROOF_PROVEN : PROOF_UNPROVEN]);
    if (pooled && mean->scope.replicates)
        add_scope(table, &mean->scope);
    table_end_row(table);
}

static void fill_table(struct table *table, const struct findings *findings, size_t side,
                       const struct axis *axis)
{
    bool pooled = findings->replicates;
    STRLIST_ADD(&table->cells, "workload", pooled ? "mean" : "change", "95% interval");
    add_plot(table, axis, NULL);
    STRLIST_ADD(&table->cells, "verdict", "proof");
    if (pooled)
        STRLIST_ADD(&table->cells, "studies", "elsewhere");
    else
        STRLIST_ADD(&table->cells,
                    origin_rules_of(&findings->study->plan)->paired ? "pairs" : "runs",
                    "default link");
    for (size_t t = 0; t < findings->target_count; t++) {
        const struct target_findings *target = &findings->targets[t];
        for (size_t w = 0; w < target->workload_count; w++)
            add_workload(table, axis, &target->workloads[w], side);
        add_mean(table, axis, &target->means[side], target->label, pooled);
    }
    for (size_t i = 0; i < findings->overall_count; i++) {
        AUTO_FREE char *name = findings_name(findings, "suite", findings->overalls[i].arch);
        add_mean(table, axis, &findings->overalls[i].means[side], name, pooled);
    }
}

static void render_heading(struct strbuf *out, const struct findings *findings, size_t side,
                           bool has_plot, size_t width)
{
    AUTO(strlist) metrics = {0};
    for (size_t w = 0; w < findings->workload_count; w++) {
        const struct comparison *primary = findings_primary(&findings->workloads[w], side);
        if (primary->figure.pairs)
            strlist_add_unique(&metrics, primary->metric);
    }
    AUTO_FREE char *names = strlist_join(&metrics, " or ");
    char *const *variants = findings->study->plan.variants.items;
    AUTO_FREE char *heading =
        xasprintf("%s against %s%s%s. Positive is worse; %s %g%% margin.%s", variants[side],
                  variants[0], metrics.count ? ", by " : "", names,
                  has_plot ? "':' marks the" : "negligible is within the", findings->margin_pct,
                  findings->replicates ? answers : "");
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
    for (size_t i = 0; i < findings->overall_count; i++) {
        const struct mean *overall = &findings->overalls[i].means[side];
        AUTO_FREE char *headline = overall->parts > 1 ? processors_headline(overall, false) : NULL;
        if (headline) {
            strbuf_putc(out, '\n');
            paragraph_render(out, "", headline, width);
        }
    }
    if (!findings->replicates)
        return;
    AUTO(by_processor) each = by_processor_figures(findings, side);
    strbuf_puts(out, "\nEach processor's, with its 95% interval:\n");
    by_processor_render(out, &each, "workload", width);
}

void report_text(struct strbuf *out, const struct findings *findings,
                 const struct report_options *options)
{

    AUTO_FREE char *warning = sentence_of(findings->warning);
    if (warning) {
        paragraph_render(out, "", warning, options->width);
        strbuf_putc(out, '\n');
    }
    for (size_t side = 1; findings->workload_count && side < findings->side_count; side++)
        render_side(out, findings, side, options->width);
    AUTO_FREE char *caption = factorial_caption(findings);
    AUTO(table) effects = factorial_table(findings);
    if (caption) {
        strbuf_putc(out, '\n');
        paragraph_render(out, "", caption, options->width);
        strbuf_putc(out, '\n');
        table_render(&effects, out, options->width);
    }
    AUTO(strlist) notes = notes_as_sentences(findings);
    if (notes.count)
        strbuf_putc(out, '\n');
    for (size_t i = 0; i < notes.count; i++)
        paragraph_render(out, "- ", notes.items[i], options->width);
    studies_render_apart(out, findings, options->details, options->width);
    if (options->details) {
        details_render(out, findings, options->width);
        profiles_text(out, findings, &(struct strlist){0}, options->width);
    }
}
