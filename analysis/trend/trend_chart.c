#include "analysis/trend/trend_chart.h"

#include "analysis/render/markup.h"
#include "analysis/stats/numeric.h"
#include "analysis/wording/figures.h"

enum { WIDTH = 460, HEIGHT = 150, LEFT = 42, PLOT_HEIGHT = 128 };

struct chart {
    const struct trend *trend;
    const struct track *track;
    struct scale scale;
};

static double x_of(const struct chart *chart, double night)
{
    return LEFT + (WIDTH - LEFT) * (night + 0.5) / (double)chart->trend->night_count;
}

static double y_of(const struct chart *chart, double pct)
{
    return PLOT_HEIGHT * (1 - scale_place(&chart->scale, pct) / 100);
}

static struct scale scale_for(const struct track *track)
{
    AUTO_FREE double *ends = xcalloc(2 * track->count, sizeof(double));
    for (size_t i = 0; i < track->count; i++) {
        ends[2 * i] = point_interval(&track->points[i]).low_pct;
        ends[2 * i + 1] = fmin(point_interval(&track->points[i]).high_pct, 1e4);
    }
    struct trimmed bulk = numeric_trim(ends, 2 * track->count, track->count / 25);
    for (size_t i = 0; i < track->levels.count; i++) {
        bulk.low = fmin(bulk.low, track_level(track, i).change_pct);
        bulk.high = fmax(bulk.high, track_level(track, i).change_pct);
    }
    return scale_over(fmin(bulk.low, 0), fmax(bulk.high, 1));
}

static void draw_frame(struct strbuf *out, const struct chart *chart)
{
    const struct scale *scale = &chart->scale;
    const struct trend *trend = chart->trend;
    for (int tick = scale->first_tick; tick <= scale->last_tick; tick++) {
        double y = y_of(chart, tick * scale->step);
        markup(out,
               "<path class=\"%s\" d=\"M%d %.0fH%d\"/><text class=\"tick\" x=\"%d\" "
               "y=\"%.0f\">%g%%</text>",
               tick ? "grid" : "zero", LEFT, y, WIDTH, LEFT - 4, y, tick * scale->step);
    }
    if (chart->track->budget_pct < scale->high)
        markup(out, "<path class=\"budget\" d=\"M%d %.0fH%d\"/>", LEFT,
               y_of(chart, chart->track->budget_pct), WIDTH);
    AUTO_FREE char *first = xasprintf("%.10s", trend->nights[0].started);
    AUTO_FREE char *last = xasprintf("%.10s", trend->nights[trend->night_count - 1].started);
    markup(out,
           "<text class=\"tick start\" x=\"%d\" y=\"%d\">%s</text><text class=\"tick\" x=\"%d\" "
           "y=\"%d\">%s</text>",
           LEFT, HEIGHT - 10, first, WIDTH, HEIGHT - 10, last);
}

static void draw_nights(struct strbuf *out, const struct chart *chart)
{
    const struct track *track = chart->track;
    markup(out, "<polygon class=\"band drawn\" points=\"");
    for (size_t i = 0; i < 2 * track->count; i++) {
        const struct point *point = &track->points[i < track->count ? i : 2 * track->count - 1 - i];
        struct interval interval = point_interval(point);
        markup(out, "%.1f,%.0f ", x_of(chart, (double)point->night),
               y_of(chart, i < track->count ? interval.high_pct : interval.low_pct));
    }
    markup(out, "\"/><path class=\"dots drawn\" stroke-width=\"%d\" d=\"",
           track->count > 150 ? 1 : 4);
    for (size_t i = 0; i < track->count; i++)
        markup(out, "M%.1f %.0fh0", x_of(chart, (double)track->points[i].night),
               y_of(chart, point_interval(&track->points[i]).change_pct));
    markup(out, "\"/>");
    for (size_t i = 0; i < track->levels.count; i++) {
        const struct level *level = &track->levels.items[i];
        markup(out, "<path class=\"outer\" d=\"M%.1f %.1fH%.1f\"/>",
               x_of(chart, (double)track->points[level->start].night - 0.5),
               y_of(chart, track_level(track, i).change_pct),
               x_of(chart, (double)track->points[level->end - 1].night + 0.5));
    }
}

void trend_chart_draw(struct strbuf *out, const struct trend *trend, const struct track *track,
                      const char *name)
{
    struct chart chart = {trend, track, scale_for(track)};
    struct interval now = track_level(track, track->levels.count - 1);
    markup(out,
           "<figure id=\"t%zu\"><figcaption><b>%s</b> now %s</figcaption><svg class=\"pairs\" "
           "viewBox=\"0 0 %d %d\" role=\"img\" "
           "aria-label=\"Its overhead each night\">",
           (size_t)(track - trend->tracks.items), name, format_interval(now).text, WIDTH, HEIGHT);
    draw_frame(out, &chart);
    draw_nights(out, &chart);
    for (size_t i = 0; i < trend->event_count; i++)
        if (trend->events[i].track == track ||
            trend->events[i].track == &trend->tracks.fleets[track->fleet])
            markup(out, "<path class=\"outer %s\" d=\"M%.1f 0V%d\"/>",
                   trend->events[i].status == EVENT_NEW ? "opt-out" : "faint",
                   x_of(&chart, (double)trend->events[i].night - 0.5), PLOT_HEIGHT);
    markup(out, "</svg></figure>\n");
}
