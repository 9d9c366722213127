#include "analysis/report/forest.h"

#include <math.h>

#include "analysis/report/markup.h"
#include "analysis/stats/numeric.h"

struct scale scale_over(double low, double high)
{
    double rough = fmax(high - low, 0.01) / 6, power = pow(10, floor(log10(rough)));
    double step = power * (rough <= power       ? 1
                           : rough <= 2 * power ? 2
                           : rough <= 5 * power ? 5
                                                : 10);
    return (struct scale){low - step / 4, high + step / 4, step};
}

double scale_place(const struct scale *scale, double value)
{
    return 100 * fmin(fmax((value - scale->low) / (scale->high - scale->low), 0), 1);
}

struct scale forest_scale(const struct decisions *decisions)
{
    double budget = decisions->policy->budget_pct, low = 0, high = budget, least = 0, most = budget;
    for (size_t i = 0; i < decisions->count; i++) {
        const struct interval *interval = &decisions->items[i].overall;
        least = fmin(least, fmax(interval->change_pct, isnan(interval->change_pct) ? 0 : -50));
        most = fmax(most, fmin(interval->change_pct, isnan(interval->change_pct) ? 0 : 100));
        low = fmin(low, interval->low_pct);
        high = fmax(high, interval->high_pct);
    }
    AUTO_FREE double *reaches = xcalloc(decisions->count, sizeof(double));
    for (size_t i = 0; i < decisions->count; i++)
        reaches[i] = fmin(
            fmax((decisions->items[i].overall.high_pct - decisions->items[i].overall.low_pct) / 2,
                 0),
            50);
    double slack = fmax((most - least) / 3, 1.2 * numeric_median(reaches, decisions->count));
    return scale_over(fmax(low, least - slack), fmin(high, most + slack));
}

void forest_axis(struct strbuf *out, const struct scale *scale, double budget_pct)
{
    for (int tick = (int)ceil(scale->low / scale->step); tick * scale->step < scale->high; tick++)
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

static void draw_span(struct strbuf *out, const struct scale *scale, const char *class, double low,
                      double high)
{
    if (!isnan(low))
        markup(out, "<line class=\"%s\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"50%%\" y2=\"50%%\"/>",
               class, scale_place(scale, low), scale_place(scale, high));
}

/* Marks an interval that goes on past the edge. It hides the end of the bar beneath it. */
static void draw_arrow(struct strbuf *out, int place, int inward)
{
    markup(out,
           "<svg class=\"more\" x=\"%d%%\" y=\"50%%\"><path class=\"paper\" d=\"M0-3h%dv6H0z\"/>"
           "<path d=\"M0 0l%d-6v12z\"/></svg>",
           place, 9 * inward, 9 * inward);
}

void forest_row(struct strbuf *out, const struct scale *scale, const char *class, double budget_pct,
                const struct interval *inner, const struct interval *outer)
{
    draw_rule(out, "zero", scale_place(scale, 0));
    draw_rule(out, "budget", scale_place(scale, budget_pct));
    if (isnan(inner->change_pct))
        return;
    outer = outer ? outer : inner;
    markup(out, "<g class=\"%s\">", class);
    draw_span(out, scale, "outer", outer->low_pct, outer->high_pct);
    draw_span(out, scale, "inner", fmax(inner->low_pct, outer->low_pct),
              fmin(inner->high_pct, outer->high_pct));
    if (outer->low_pct < scale->low)
        draw_arrow(out, 0, 1);
    if (outer->high_pct > scale->high)
        draw_arrow(out, 100, -1);
    markup(out, "<circle cx=\"%.2f%%\" cy=\"50%%\" r=\"4\"/></g>",
           scale_place(scale, inner->change_pct));
}
