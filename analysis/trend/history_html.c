/* The history page: a chart for each workload, with its nightly intervals as a band. */
#include <math.h>

#include "analysis/render/markup.h"
#include "analysis/report/forest.h"
#include "analysis/stats/numeric.h"
#include "analysis/trend/history.h"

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
    for (int tick = (int)ceil(scale->low / scale->step); tick * scale->step < scale->high; tick++) {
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

static void draw_chart(struct strbuf *out, const struct trend *trend, const struct track *track)
{
    struct chart chart = {trend, track, scale_for(track)};
    AUTO_FREE char *name = history_track_name(trend, track);
    struct interval now = track_level(track, track->levels.count - 1);
    markup(out,
           "<figure id=\"t%zu\"><figcaption><b>%s</b> now %+.2f%% (%+.2f to "
           "%+.2f)</figcaption><svg class=\"pairs\" viewBox=\"0 0 %d %d\" role=\"img\" "
           "aria-label=\"Its overhead each night\">",
           (size_t)(track - trend->tracks.items), name, now.change_pct, now.low_pct, now.high_pct,
           WIDTH, HEIGHT);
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

/* A fleet has no chart of its own. NULL if none of its tracks has one either. */
static const struct track *chart_of(const struct trend *trend, const struct track *track)
{
    for (size_t i = 0; track->members && i < trend->tracks.count; i++)
        if (&trend->tracks.fleets[trend->tracks.items[i].fleet] == track &&
            trend->tracks.items[i].count > 1)
            return &trend->tracks.items[i];
    return track->count ? track : NULL;
}

static void list_event(struct strbuf *out, const struct trend *trend,
                       const struct trend_event *event)
{
    AUTO_FREE char *text = history_event(trend, event);
    const struct track *chart = chart_of(trend, event->track);
    markup(out, "<li>%s", text);
    if (chart)
        markup(out, " <a href=\"#t%zu\">chart</a>", (size_t)(chart - trend->tracks.items));
    if (event->command)
        markup(out, "<br>" FIND_COMMIT " <code>%s</code>", event->command);
    markup(out, "</li>\n");
}

static void list_lapses(struct strbuf *out, const struct trend *trend, enum gate gate)
{
    AUTO_FREE char *heading = history_gate(trend, gate);
    if (heading)
        markup(out, "</ul><p class=\"opt-out\"><b>%s</b></p><ul>", heading);
    for (size_t i = 0; heading && i < trend->lapse_count; i++) {
        AUTO_FREE char *text = history_lapse(trend, &trend->lapses[i]);
        markup(out, "<li>%s</li>\n", text);
    }
}

void history_html(struct strbuf *out, const struct trend *trend,
                  const struct history_options *options)
{
    AUTO_FREE char *headline = history_headline(trend);
    AUTO_FREE char *models = history_models(trend);
    html_begin(out, "Frame pointers over time");
    markup(out, "<p class=\"%s\"><b>%s</b></p><p class=\"small\">%s</p><ul>",
           trend->alarms ? "opt-out" : "keep", headline,
           models                       ? models
           : trend->tracks.models.count ? trend->tracks.models.items[0]
                                        : "");
    for (size_t i = 0; i < trend->event_count; i++)
        list_event(out, trend, &trend->events[i]);
    list_lapses(out, trend, options->gate);
    markup(out, "</ul><h2>Overhead</h2><p class=\"small\">Dots are nights, and the band is their "
                "95%% intervals. Horizontal lines are the levels between changes, vertical lines "
                "are events, and the dashed line is the budget.</p><div class=\"charts\">\n");
    for (size_t i = 0; i < trend->tracks.count; i++)
        if (trend->tracks.items[i].count)
            draw_chart(out, trend, &trend->tracks.items[i]);
    markup(out, "</div></main></body></html>\n");
}
