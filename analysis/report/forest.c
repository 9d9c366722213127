#include "analysis/report/forest.h"

#include <stdlib.h>
#include <sys/param.h>

#include "analysis/decide/decision_row.h"
#include "analysis/stats/numeric.h"
#include "analysis/wording/figures.h"

/* In pixels: the band of a row's own figure, and the most and the least for each processor. */
enum { MAIN_HEIGHT = 24, MAX_PITCH = 7, MIN_PITCH = 2, ROOM_FOR_PROCESSORS = 60, COLOURS = 12 };

/* Holds zero, the budget and the estimates, but lets a few very wide intervals run off. */
static struct scale scale_for(const struct interval *intervals, size_t count, double budget)
{
    double low = 0, high = budget, least = 0, most = budget;
    AUTO_FREE double *half_widths = xcalloc(count, sizeof(double));
    for (size_t i = 0; i < count; i++) {
        const struct interval *interval = &intervals[i];
        least = fmin(least, fmax(interval->change_pct, isnan(interval->change_pct) ? 0 : -50));
        most = fmax(most, fmin(interval->change_pct, isnan(interval->change_pct) ? 0 : 100));
        low = fmin(low, interval->low_pct);
        high = fmax(high, interval->high_pct);
        half_widths[i] = fmin(fmax((interval->high_pct - interval->low_pct) / 2, 0), 50);
    }
    double slack = fmax((most - least) / 3, 1.2 * numeric_median(half_widths, count));
    return scale_over(fmax(low, least - slack), fmin(high, most + slack));
}

/* The pixels from one processor's line in a row to the next. */
static size_t pitch_of(const struct forest *forest)
{
    return MAX(MIN(ROOM_FOR_PROCESSORS / MAX(forest->processors.count, 1), MAX_PITCH), MIN_PITCH);
}

static struct forest_row row_of(const struct decision *own, const struct decisions *decisions)
{
    struct deciding_figure shown = decision_row_figure(own, decisions->side);
    struct forest_row row = {.target = own->target,
                             .arch = own->target->arch,
                             .side = decisions->side,
                             .kind = decision_names[own->kind],
                             .provisional = own->provisional,
                             .budget_pct = shown.budget_pct,
                             .printed = shown.interval};
    row.of_part = (shown.workload && own->target->workload_count > 1) ||
                  (own->processor && own->processor_count > 1);
    if (shown.workload) {
        row.figure = &findings_primary(shown.workload, decisions->side)->figure;
        row.scope = &findings_primary(shown.workload, decisions->side)->scope;
    } else if (own->mean) {
        row.figure = &own->mean->figure;
        row.scope = &own->mean->scope;
    }
    if (!decision_row_is_plain(own, decisions->side))
        row.reason = decision_row_reason(own, decisions, NULL);
    return row;
}

static void add_rows(struct forest *forest, const struct decisions *decisions)
{
    const struct findings *findings = decisions->findings;
    AUTO_FREE struct decision *ranked = decisions_ranked(decisions);
    for (const struct decision *own = ranked; own < ranked + decisions->count; own++)
        *ARRAY_PUSH(forest->rows, forest->row_count) = row_of(own, decisions);
    for (size_t i = 0; i < findings->overall_count; i++)
        for (size_t side = 1; side < findings->side_count; side++) {
            const struct mean *mean = &findings->overalls[i].means[side];
            if (mean->parts)
                *ARRAY_PUSH(forest->rows, forest->row_count) =
                    (struct forest_row){.arch = findings->overalls[i].arch,
                                        .side = side,
                                        .kind = "",
                                        .budget_pct = decisions->policy->budget_pct,
                                        .figure = &mean->figure,
                                        .scope = &mean->scope,
                                        .printed = mean->figure.interval};
        }
}

struct forest forest_of(const struct decisions *decisions)
{
    struct forest forest = {.row_height = MAIN_HEIGHT};
    if (decisions->several) {
        forest.processors = findings_processors(decisions->findings);
        forest.row_height += pitch_of(&forest) * forest.processors.count + MAX_PITCH;
    }
    AUTO_FREE struct interval *intervals = NULL;
    size_t count = 0;
    add_rows(&forest, decisions);
    for (const struct forest_row *row = forest.rows; row < forest.rows + decisions->count; row++) {
        const struct scope *scope = decisions->several ? row->scope : NULL;
        *ARRAY_PUSH(intervals, count) = scope ? scope->prediction : row->printed;
        for (size_t p = 0; scope && p < scope->processor_count; p++)
            *ARRAY_PUSH(intervals, count) = scope->processors[p].interval;
    }
    forest.scale = scale_for(intervals, count, decisions->policy->budget_pct);
    return forest;
}

void forest_axis(struct strbuf *out, const struct scale *scale, double budget_pct)
{
    for (int tick = scale->first_tick; tick <= scale->last_tick; tick++)
        markup(out,
               tick ? "<text class=\"tick\" x=\"%.2f%%\" y=\"28\">%+g%%</text>"
                    : "<text class=\"tick\" x=\"%.2f%%\" y=\"28\">%g</text>",
               scale_place(scale, tick * scale->step), tick * scale->step);
    markup(out, "<text class=\"tick limit\" x=\"%.2f%%\" y=\"12\">budget</text>",
           scale_place(scale, budget_pct));
}

static void draw_rule(struct strbuf *out, const char *class, double place)
{
    markup(out, "<line class=\"%s\" x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"100%%\"/>", class, place,
           place);
}

/* Each @y is in percent of the row's height. */
static void draw_span(struct strbuf *out, const struct scale *scale, const char *class, double low,
                      double high, double y)
{
    if (!isnan(low))
        markup(out, "<line class=\"%s\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%.3g%%\" y2=\"%.3g%%\"/>",
               class, scale_place(scale, low), scale_place(scale, high), y, y);
}

/* Marks an interval that goes on past the edge. It hides the end of the bar beneath it. */
static void draw_arrow(struct strbuf *out, int place, int inward, double y)
{
    markup(out,
           "<svg class=\"more\" x=\"%d%%\" y=\"%.3g%%\"><path class=\"paper\" d=\"M0-3h%dv6H0z\"/>"
           "<path d=\"M0 0l%d-6v12z\"/></svg>",
           place, y, 9 * inward, 9 * inward);
}

static void draw_dot(struct strbuf *out, const struct scale *scale, double value, double y,
                     double radius)
{
    markup(out, "<circle cx=\"%.2f%%\" cy=\"%.3g%%\" r=\"%g\"/>", scale_place(scale, value), y,
           radius);
}

static void draw_main(struct strbuf *out, const struct forest *forest, const struct forest_row *row)
{
    const struct scale *scale = &forest->scale;
    const struct interval *outer = &row->printed, *prediction = &row->scope->prediction,
                          *inner = row->scope->processor_count > 1 ? outer : &row->figure->interval;
    double y = 50.0 * MAIN_HEIGHT / (double)forest->row_height;
    markup(out, "<g class=\"%s\">", *row->kind ? row->kind : "all");
    draw_span(out, scale, "elsewhere", prediction->low_pct, prediction->high_pct, y);
    draw_span(out, scale, "outer", outer->low_pct, outer->high_pct, y);
    draw_span(out, scale, "inner", fmax(inner->low_pct, outer->low_pct),
              fmin(inner->high_pct, outer->high_pct), y);
    if (fmin(outer->low_pct, prediction->low_pct) < scale->low)
        draw_arrow(out, 0, 1, y);
    if (fmax(outer->high_pct, prediction->high_pct) > scale->high)
        draw_arrow(out, 100, -1, y);
    draw_dot(out, scale, inner->change_pct, y, 4);
    markup(out, "</g>");
}

char *forest_elsewhere(const struct forest_row *row)
{
    if (!row->scope || isnan(row->scope->prediction.low_pct))
        return xstrdup("elsewhere unknown");
    return xasprintf("elsewhere %s", format_range(row->scope->prediction).text);
}

const char *forest_caption(const struct forest *forest)
{
    return forest->processors.count
               ? "A thick bar is the printed interval, which decides a package, and the pale band "
                 "around it is where a study on another processor should fall. Below it is each "
                 "processor's 95% interval."
               : "Thick bars are 95% intervals. Thin lines, and the packages' printed intervals, "
                 "are the wider ones that decide.";
}

char *forest_colour(size_t index)
{
    return xasprintf("processor p%zu", index % COLOURS);
}

void forest_draw(struct strbuf *out, const struct forest *forest, const struct forest_row *row)
{
    const struct scale *scale = &forest->scale;
    draw_rule(out, "zero", scale_place(scale, 0));
    draw_rule(out, "budget", scale_place(scale, row->budget_pct));
    if (!row->scope || isnan(row->printed.change_pct))
        return;
    draw_main(out, forest, row);
    double pitch = (double)pitch_of(forest);
    for (size_t i = 0; i < forest->processors.count; i++) {
        const struct processor_figure *own = scope_find(row->scope, forest->processors.items[i]);
        if (!own)
            continue;
        double y = 100 * (MAIN_HEIGHT + pitch * ((double)i + 0.5)) / (double)forest->row_height;
        AUTO_FREE char *colour = forest_colour(i);
        markup(out, "<g class=\"%s\"><title>%s: %s</title>", colour, own->processor,
               format_plus_minus(own->interval).text);
        draw_span(out, scale, "outer", own->interval.low_pct, own->interval.high_pct, y);
        draw_dot(out, scale, own->interval.change_pct, y, fmax(pitch / 2.5, 1.5));
        markup(out, "</g>");
    }
}

void forest_release(struct forest *forest)
{
    strlist_release(&forest->processors);
    for (size_t i = 0; i < forest->row_count; i++)
        free(forest->rows[i].reason);
    free(forest->rows);
}
