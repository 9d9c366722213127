#include "analysis/trend/trend_output.h"

#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/render/markup.h"
#include "analysis/render/sections.h"
#include "analysis/study/study.h"
#include "analysis/trend/trend_chart.h"
#include "analysis/wording/figures.h"

enum { MAX_MARKDOWN_ROWS = 50, MAX_OLD_EVENTS = 30 };

/* Adds the comparison and the machine to the label, where that alone would not tell tracks apart.
 */
static char *track_name(const struct trend *trend, const struct track *track)
{
    struct strbuf name = {0};
    strbuf_puts(&name, track->label);
    if (!track->is_usual)
        strbuf_printf(&name, ", %s", track->last.result->comparison);
    if (track->members)
        strbuf_printf(&name, ", over %zu processors,", track->members);
    else if (trend->tracks.models.count > 1)
        strbuf_printf(&name, ", on %s", track->last.target->model);
    return strbuf_take(&name);
}

static const struct point *first_point(const struct trend_event *event)
{
    return &event->track->points[event->track->levels.items[event->level].start];
}

/* Whether @trait changed on the night of a step. */
static bool has_changed(const struct trend_event *event, enum trait trait)
{
    return event->level &&
           track_has_changed(event->track, event->track->levels.items[event->level].start, trait);
}

static void add_step(struct strbuf *out, const struct trend_event *event)
{
    struct interval before = track_level(event->track, event->level - 1),
                    after = track_level(event->track, event->level);
    strbuf_printf(out, "from %+.2f%% to %s", before.change_pct, format_interval(after).text);
    if (event->kind == EVENT_OVER_BUDGET)
        strbuf_printf(out, ", against a budget of %g%%", event->track->budget_pct);
    size_t causes = 0;
    for (enum trait trait = 0; trait < TRAITS; trait++)
        if (has_changed(event, trait))
            strbuf_printf(
                out, "%s %s (%s -> %s)", causes++ ? "," : ". Changed then:", trait_names[trait],
                point_trait(first_point(event) - 1, trait), point_trait(first_point(event), trait));
    strbuf_puts(out, causes ? "." : ". Nothing that studies record changed then.");
    if (event->status == EVENT_UNDONE)
        strbuf_puts(out, " It has been undone since.");
    else if (event->status == EVENT_ACKNOWLEDGED)
        strbuf_printf(out, " Acknowledged: %s", event->reason);
    else if (event->partly_undone)
        strbuf_printf(out, " Only a part of it has been undone, and it is now at %+.2f%%.",
                      track_level(event->track, event->track->levels.count - 1).change_pct);
    if (event->track->levels.items[event->level].systematic_sd > 0)
        strbuf_puts(out, " It is on a single layout, and the step is larger than the luck of the "
                         "link explains.");
}

static char *describe_event(const struct trend *trend, const struct trend_event *event)
{
    static const char *const verbs[] = {"rose",
                                        "broke its budget,",
                                        "fell",
                                        "has lost its frame pointers",
                                        "fails, or is invalid",
                                        "is no longer measured",
                                        "is unfinished, or has too few pairs for an interval",
                                        NULL,
                                        "has a source that could not be fetched",
                                        "has a figure that may hide a cost"};
    AUTO_FREE char *name = track_name(trend, event->track);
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

static char *describe_age(const struct trend *trend, size_t night)
{
    if (isnan(trend->age_s))
        return xstrdup("No study says when it began.");
    bool days = trend->age_s >= 3 * 86400;
    return xasprintf(
        "%.10s: the newest night is %.0f %s old, and the policy's 'max_age' is %g hours.",
        trend->nights[night].started, floor(trend->age_s / (days ? 86400 : 3600)),
        days ? "days" : "hours", trend->max_age_s / 3600);
}

static char *describe_gap(const struct trend *trend, const struct trend_event *gap)
{
    return gap->track ? describe_event(trend, gap) : describe_age(trend, gap->night);
}

char *trend_describe_recheck(const struct trend *trend, const struct track *track, bool still_high)
{
    AUTO_FREE char *name = track_name(trend, track);
    return xasprintf("%s stood out at %+.2f%%. Measured again, the night counts as %s, which %s.",
                     name, 100 * expm1(track->last.result->value),
                     format_interval(point_interval(&track->last)).text,
                     still_high ? "is still high" : "no longer stands out");
}

static void add_headline(struct sections *sections, const struct trend *trend)
{
    AUTO_FREE char *alarms =
        trend->alarms
            ? xasprintf("%zu new alarm%s", trend->alarms, trend->alarms == 1 ? "" : "s")
            : xstrdup(trend->unfetched ? "A source could not be fetched. No new regression showed"
                                       : "No new regression");
    struct report_section *headline =
        sections_bold(sections, "%s in %zu stud%s, from %.10s to %.10s.", alarms,
                      trend->night_count, trend->night_count == 1 ? "y" : "ies",
                      trend->nights[0].started, trend->nights[trend->night_count - 1].started);
    headline->class = trend->alarms ? "opt-out" : "keep";
}

/* Names the models of machine, in a section of that @kind. */
static struct report_section *add_models(struct sections *sections, enum section_kind kind,
                                         const struct trend *trend)
{
    AUTO_FREE char *list = strlist_join(&trend->tracks.models, "; ");
    return trend->tracks.models.count > 1
               ? sections_add(sections, kind,
                              "These machines are unlike, and are followed apart: %s.", list)
               : sections_add(sections, kind, "%s", list);
}

static void add_tracks(struct sections *sections, const struct trend *trend, size_t rows)
{
    struct table *table = sections_table(sections, "lrrrlr");
    TABLE_ADD(table, "workload", "latest", "level", "95% interval", "since", "nights");
    for (const struct track *track = trend->tracks.items;
         track && track < trend->tracks.items + MIN(trend->tracks.count, rows); track++) {
        AUTO_FREE char *name = track_name(trend, track);
        TABLE_ADD(table, name);
        if (track->count) {
            const struct level *level = &track->levels.items[track->levels.count - 1];
            struct interval now = track_level(track, track->levels.count - 1);
            table_add_number(table, "%+.2f%%", point_interval(&track->last).change_pct);
            TABLE_ADD(table, format_change(now).text, format_range(now).text);
            table_add(table, "%.10s", trend->nights[track->points[level->start].night].started);
            table_add(table, "%zu", level->end - level->start);
        } else {
            TABLE_ADD(table, "-", "-", "none yet", "-", "0");
        }
    }
    if (trend->tracks.count > rows)
        sections_say(sections, "The other formats hold %zu more.", trend->tracks.count - rows);
}

static bool is_gap(const struct trend *trend, const struct trend_event *event)
{
    for (size_t i = 0; i < trend->gap_count; i++)
        if (trend->gaps[i].track == event->track && trend->gaps[i].kind == event->kind)
            return true;
    return false;
}

/* The track whose chart shows @track, or NULL. A mean over processors has no chart of its own. */
static const struct track *chart_of(const struct trend *trend, const struct track *track)
{
    for (size_t i = 0; track->members && i < trend->tracks.count; i++)
        if (&trend->tracks.fleets[trend->tracks.items[i].fleet] == track &&
            trend->tracks.items[i].count > 1)
            return &trend->tracks.items[i];
    return track->count ? track : NULL;
}

static void add_event(struct sections *sections, const struct trend *trend,
                      const struct trend_event *event, bool links_chart)
{
    AUTO_FREE char *text = describe_event(trend, event);
    sections_item(sections, "%s", text);
    const struct track *chart = links_chart ? chart_of(trend, event->track) : NULL;
    if (chart) {
        markup(sections_markup(sections), " <a href=\"#t%zu\">chart</a>",
               (size_t)(chart - trend->tracks.items));
        sections_last(sections)->depth = 1;
    }
    if (event->command) {
        sections_caption(sections, "To find the commit:")->depth = 1;
        sections_code(sections, "%s", event->command);
    }
}

/* Lists the new events and the latest old ones, but not those that add_gate() will list. */
static void add_recent_events(struct sections *sections, const struct trend *trend, enum gate gate)
{
    size_t shown = MIN(trend->event_count, trend->alarms + MAX_OLD_EVENTS);
    for (size_t i = 0; i < shown; i++)
        if (!gate || !is_gap(trend, &trend->events[i]))
            add_event(sections, trend, &trend->events[i], false);
    if (shown < trend->event_count)
        sections_item(sections, "JSON and HTML hold %zu older events.", trend->event_count - shown);
    if (trend->tracks.models.count > 1)
        add_models(sections, SECTION_ITEM, trend);
}

/* Lists what could hide a regression, after a sentence of that @kind on what the @gate does. */
static void add_gate(struct sections *sections, enum section_kind kind, const struct trend *trend,
                     enum gate gate)
{
    if (!gate || !trend->gap_count)
        return;
    const char *outcome = gate == GATE_STRICT ? "The strict gate fails on this:"
                          : trend->unfetched
                              ? "The gate fails on each source here that could not be "
                                "fetched, and with --strict it would on all of this:"
                              : "The gate lets this pass, and with --strict it would not:";
    sections_add(sections, kind, "%s", outcome)->class = "opt-out";
    for (size_t i = 0; i < trend->gap_count; i++) {
        AUTO_FREE char *text = describe_gap(trend, &trend->gaps[i]);
        sections_item(sections, "%s", text);
    }
}

static void add_acknowledgement(struct strlist *lines, const struct trend *trend,
                                const struct track *track)
{
    const char *workload = track->last.result->workload;
    AUTO_FREE char *glob = study_glob_of(track->last.target->name, workload ? workload : "geomean");
    AUTO_FREE char *quoted = text_replace(glob, "'", "''");
    AUTO_FREE char *line = xasprintf("  - {workload: '%s', until: %.10s, reason: ...}", quoted,
                                     trend->nights[trend->night_count - 1].started);
    strlist_add_unique(lines, line);
}

static void add_acknowledgements(struct sections *sections, const struct trend *trend,
                                 enum gate gate)
{
    AUTO(strlist) lines = {0};
    for (size_t i = 0; i < trend->alarms; i++)
        add_acknowledgement(&lines, trend, trend->events[i].track);
    for (size_t i = 0; gate == GATE_STRICT && i < trend->gap_count; i++)
        if (trend->gaps[i].kind < EVENT_UNFINISHED)
            add_acknowledgement(&lines, trend, trend->gaps[i].track);
    if (!lines.count)
        return;
    AUTO_FREE char *all = strlist_join(&lines, "\n");
    sections_caption(sections, "To stop the alarm without mending it, add to the policy:");
    sections_code(sections, "acknowledged:\n%s", all)->depth = 0;
}

void trend_text(struct strbuf *out, const struct trend *trend,
                const struct trend_output_options *options)
{
    AUTO(sections) sections = {0};
    add_headline(&sections, trend);
    add_tracks(&sections, trend, SIZE_MAX);
    add_recent_events(&sections, trend, options->gate);
    add_gate(&sections, SECTION_CAPTION, trend, options->gate);
    add_acknowledgements(&sections, trend, options->gate);
    sections_text(out, &sections, options->width);
}

void trend_markdown(struct strbuf *out, const struct trend *trend,
                    const struct trend_output_options *options)
{
    AUTO(sections) sections = {0};
    add_headline(&sections, trend);
    add_recent_events(&sections, trend, options->gate);
    add_gate(&sections, SECTION_BOLD, trend, options->gate);
    add_tracks(&sections, trend, MAX_MARKDOWN_ROWS);
    sections_markdown(out, &sections, NULL);
}

void trend_html(struct strbuf *out, const struct trend *trend,
                const struct trend_output_options *options)
{
    AUTO(sections) sections = {0};
    add_headline(&sections, trend);
    add_models(&sections, SECTION_PARAGRAPH, trend)->class = "small";
    for (size_t i = 0; i < trend->event_count; i++)
        add_event(&sections, trend, &trend->events[i], true);
    add_gate(&sections, SECTION_BOLD, trend, options->gate);
    sections_heading(&sections, "Overhead");
    sections_say(
        &sections,
        "Dots are nights, and the band is their 95%% intervals. Horizontal lines are the levels "
        "between changes, vertical lines are events, and the dashed line is the budget.");
    sections_last(&sections)->class = "small";
    struct strbuf *charts = sections_markup(&sections);
    markup(charts, "<div class=\"charts\">\n");
    for (size_t i = 0; i < trend->tracks.count; i++) {
        AUTO_FREE char *name = track_name(trend, &trend->tracks.items[i]);
        if (trend->tracks.items[i].count)
            trend_chart_draw(charts, trend, &trend->tracks.items[i], name);
    }
    markup(charts, "</div>");
    sections_page(out, &sections, "Frame pointers over time");
}

static json *track_identity(const struct track *track)
{
    json *object = json_object();
    json_set(object, "target", json_string(track->last.target->name));
    json_set(object, "workload", json_string(track->last.result->workload));
    json_set(object, "comparison", json_string(track->last.result->comparison));
    json_set(object, "machine",
             json_string(track->members ? "several" : track->last.target->model));
    return object;
}

static json *track_json(const struct trend *trend, const struct track *track)
{
    json *object = track_identity(track), *levels = json_set(object, "levels", json_array()),
         *points = json_set(object, "points", json_array());
    json_set(object, "spread_pct", json_number(100 * track->levels.spread));
    for (size_t i = 0; i < track->levels.count; i++)
        json_set(interval_put(json_push(levels, json_object()), track_level(track, i)), "since",
                 json_string(trend->nights[track_level_night(track, i)].started));
    for (size_t i = 0; i < track->count; i++)
        json_set(interval_put(json_push(points, json_object()), point_interval(&track->points[i])),
                 "started", json_string(trend->nights[track->points[i].night].started));
    return object;
}

static json *event_json(const struct trend *trend, const struct trend_event *event)
{
    json *object = track_identity(event->track), *causes = json_set(object, "causes", json_array());
    AUTO_FREE char *text = describe_event(trend, event);
    json_set(object, "kind", json_string(event_kind_names[event->kind]));
    json_set(object, "status", json_string(event_status_names[event->status]));
    json_set(object, "started", json_string(trend->nights[event->night].started));
    json_set(object, "text", json_string(text));
    json_set(object, "command", json_string(event->command));
    for (enum trait trait = 0; trait < TRAITS; trait++)
        if (has_changed(event, trait))
            json_push(causes, json_string(trait_names[trait]));
    if (event->level) {
        interval_put(json_set(object, "before", json_object()),
                     track_level(event->track, event->level - 1));
        interval_put(json_set(object, "after", json_object()),
                     track_level(event->track, event->level));
    }
    return object;
}

static json *gap_json(const struct trend *trend, const struct trend_event *gap)
{
    json *object = gap->track ? track_identity(gap->track) : json_object();
    AUTO_FREE char *text = describe_gap(trend, gap);
    json_set(object, "kind", json_string(event_kind_names[gap->kind]));
    json_set(object, "started", json_string(trend->nights[gap->night].started));
    json_set(object, "text", json_string(text));
    return object;
}

void trend_json(struct strbuf *out, const struct trend *trend,
                const struct trend_output_options *options)
{
    (void)options;
    AUTO_JSON json *root = json_object();
    json_set(root, "format", json_number(1));
    json_set(root, "studies", json_number((double)trend->night_count));
    json_set(root, "alarms", json_number((double)trend->alarms));
    json *events = json_set(root, "events", json_array()),
         *gaps = json_set(root, "lapses", json_array()),
         *tracks = json_set(root, "series", json_array());
    for (size_t i = 0; i < trend->gap_count; i++)
        json_push(gaps, gap_json(trend, &trend->gaps[i]));
    for (size_t i = 0; i < trend->event_count; i++)
        json_push(events, event_json(trend, &trend->events[i]));
    for (size_t i = 0; i < trend->tracks.count; i++)
        json_push(tracks, track_json(trend, &trend->tracks.items[i]));
    json_render(out, root);
}
