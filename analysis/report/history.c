#include "analysis/report/history.h"

#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/report/markup.h"
#include "analysis/report/phrases.h"

enum { MAX_MARKDOWN_ROWS = 50, MAX_OLD_EVENTS = 30 };

char *history_headline(const struct trend *trend)
{
    AUTO_FREE char *alarms =
        trend->alarms ? xasprintf("%zu new alarm%s", trend->alarms, trend->alarms == 1 ? "" : "s")
                      : xstrdup("No new regression");
    return xasprintf("%s in %zu stud%s, from %.10s to %.10s.", alarms, trend->night_count,
                     trend->night_count == 1 ? "y" : "ies", trend->nights[0].started,
                     trend->nights[trend->night_count - 1].started);
}

char *history_models(const struct trend *trend)
{
    AUTO_FREE char *list = strlist_join(&trend->models, "; ");
    return trend->models.count > 1
               ? xasprintf("These machines are unlike, and are followed apart: %s.", list)
               : NULL;
}

char *history_track_name(const struct trend *trend, const struct track *track)
{
    struct strbuf name = {0};
    strbuf_puts(&name, track->label);
    if (!track->is_usual)
        strbuf_printf(&name, ", %s", track->last.result->comparison);
    if (trend->models.count > 1)
        strbuf_printf(&name, ", on %s", track->last.target->model);
    return strbuf_take(&name);
}

static const struct point *first_point(const struct trend_event *event)
{
    return &event->track->points[event->track->levels.items[event->level].start];
}

bool history_has_changed(const struct trend_event *event, enum trait trait)
{
    return event->level && !text_equal(point_trait(first_point(event), trait),
                                       point_trait(first_point(event) - 1, trait));
}

static void add_step(struct strbuf *out, const struct trend_event *event)
{
    struct interval before = track_level(event->track, event->level - 1),
                    after = track_level(event->track, event->level);
    strbuf_printf(out, "from %+.2f%% to %+.2f%% (%+.2f to %+.2f)", before.change_pct,
                  after.change_pct, after.low_pct, after.high_pct);
    if (event->kind == EVENT_OVER_BUDGET)
        strbuf_printf(out, ", against a budget of %g%%", event->track->budget_pct);
    size_t causes = 0;
    for (enum trait trait = 0; trait < TRAITS; trait++)
        if (history_has_changed(event, trait))
            strbuf_printf(
                out, "%s %s (%s -> %s)", causes++ ? "," : ". Changed then:", trait_names[trait],
                point_trait(first_point(event) - 1, trait), point_trait(first_point(event), trait));
    strbuf_puts(out, causes ? "." : ". Nothing that studies record changed then.");
    if (event->status == EVENT_UNDONE)
        strbuf_puts(out, " It has been undone since.");
    else if (event->status == EVENT_ACKNOWLEDGED)
        strbuf_printf(out, " Acknowledged: %s", event->reason);
}

char *history_event(const struct trend *trend, const struct trend_event *event)
{
    static const char *const verbs[] = {"rose",
                                        "broke its budget,",
                                        "fell",
                                        "has lost its frame pointers",
                                        "fails, or is invalid",
                                        "is no longer measured"};
    AUTO_FREE char *name = history_track_name(trend, event->track);
    struct strbuf out = {0};
    strbuf_printf(&out, "%s%.10s: %s %s", event->status == EVENT_NEW ? "NEW " : "",
                  trend->nights[event->night].started, name, verbs[event->kind]);
    if (event->level) {
        strbuf_putc(&out, ' ');
        add_step(&out, event);
    } else if (event->kind == EVENT_FRAMES_LOST && event->track->last.target->omits_itself) {
        strbuf_puts(&out, ": its build now passes -fomit-frame-pointer itself.");
    } else {
        strbuf_puts(&out,
                    event->kind == EVENT_VANISHED ? "." : ": the latest study's report says more.");
    }
    return strbuf_take(&out);
}

static struct table track_table(const struct trend *trend, size_t rows)
{
    struct table table = {.alignment = "lrrrlr"};
    STRLIST_ADD(&table.cells, "workload", "latest", "level", "95% interval", "since", "nights");
    for (const struct track *track = trend->tracks;
         track && track < trend->tracks + MIN(trend->track_count, rows); track++) {
        AUTO_FREE char *name = history_track_name(trend, track);
        table_add(&table, "%s", name);
        if (track->count) {
            const struct level *level = &track->levels.items[track->levels.count - 1];
            struct interval now = track_level(track, track->levels.count - 1);
            table_add_number(&table, "%+.2f%%", point_interval(&track->last).change_pct);
            strlist_take(&table.cells, phrase_change(&now));
            strlist_take(&table.cells, phrase_interval(&now));
            table_add(&table, "%.10s", trend->nights[track->points[level->start].night].started);
            table_add(&table, "%zu", level->end - level->start);
        } else {
            STRLIST_ADD(&table.cells, "-", "-", "none yet", "-", "0");
        }
        table_end_row(&table);
    }
    return table;
}

static struct strlist collect_lines(const struct trend *trend)
{
    struct strlist lines = {0};
    size_t shown = MIN(trend->event_count, trend->alarms + MAX_OLD_EVENTS);
    for (size_t i = 0; i < shown; i++)
        strlist_take(&lines, history_event(trend, &trend->events[i]));
    if (shown < trend->event_count)
        strlist_take(&lines,
                     xasprintf("JSON and HTML hold %zu older events.", trend->event_count - shown));
    if (trend->models.count > 1)
        strlist_take(&lines, history_models(trend));
    return lines;
}

static void add_acknowledgements(struct strbuf *out, const struct trend *trend)
{
    AUTO(strlist) seen = {0};
    for (size_t i = 0; i < trend->alarms; i++) {
        const struct point *last = &trend->events[i].track->last;
        AUTO_FREE char *label =
            xasprintf("%s/%s", last->target->name,
                      last->result->workload ? last->result->workload : "geomean");
        AUTO_FREE char *glob = text_literal_glob(label);
        AUTO_FREE char *quoted = text_replace(glob, "'", "''");
        AUTO_FREE char *line = xasprintf("  - {workload: '%s', until: %.10s, reason: ...}\n",
                                         quoted, trend->nights[trend->night_count - 1].started);
        strlist_add_unique(&seen, line);
    }
    AUTO_FREE char *all = strlist_join(&seen, "");
    AUTO_FREE char *printable = text_printable(all);
    if (seen.count)
        strbuf_printf(
            out, "\nTo stop the alarm without mending it, add to the policy:\nacknowledged:\n%s",
            printable);
}

void history_text(struct strbuf *out, const struct trend *trend, size_t width)
{
    AUTO_FREE char *headline = history_headline(trend);
    AUTO(table) table = track_table(trend, SIZE_MAX);
    AUTO(strlist) lines = collect_lines(trend);
    paragraph_render(out, "", headline, width);
    strbuf_putc(out, '\n');
    table_render(&table, out, width);
    if (lines.count)
        strbuf_putc(out, '\n');
    for (size_t i = 0; i < lines.count; i++)
        paragraph_render(out, "- ", lines.items[i], width);
    add_acknowledgements(out, trend);
}

void history_markdown(struct strbuf *out, const struct trend *trend, size_t width)
{
    (void)width;
    AUTO(table) table = track_table(trend, MAX_MARKDOWN_ROWS);
    AUTO(strlist) lines = collect_lines(trend);
    markdown_line(out, "**", history_headline(trend), "**\n\n");
    for (size_t i = 0; i < lines.count; i++)
        markdown_line(out, "- ", xstrdup(lines.items[i]), i + 1 < lines.count ? "\n" : "\n\n");
    markdown_table(out, &table);
    if (trend->track_count > MAX_MARKDOWN_ROWS)
        strbuf_printf(out, "The other formats hold %zu more.\n",
                      trend->track_count - MAX_MARKDOWN_ROWS);
}
