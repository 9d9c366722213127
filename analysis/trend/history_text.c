/* The history as text and as Markdown. */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/render/markup.h"
#include "analysis/report/phrases.h"
#include "analysis/trend/history.h"

enum { MAX_MARKDOWN_ROWS = 50, MAX_OLD_EVENTS = 30 };

static struct table track_table(const struct trend *trend, size_t rows)
{
    struct table table = {.alignment = "lrrrlr"};
    STRLIST_ADD(&table.cells, "workload", "latest", "level", "95% interval", "since", "nights");
    for (const struct track *track = trend->tracks.items;
         track && track < trend->tracks.items + MIN(trend->tracks.count, rows); track++) {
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

static bool is_lapse(const struct trend *trend, const struct trend_event *event)
{
    for (size_t i = 0; i < trend->lapse_count; i++)
        if (trend->lapses[i].track == event->track && trend->lapses[i].kind == event->kind)
            return true;
    return false;
}

/* How a format lists things. Each function takes its text over. */
struct lister {
    void (*heading)(struct strbuf *out, char *text, size_t width);
    void (*item)(struct strbuf *out, char *text, size_t width);
    void (*command)(struct strbuf *out, const char *command);
};

static void list_events(struct strbuf *out, const struct trend *trend,
                        const struct history_options *options, const struct lister *list)
{
    size_t shown = MIN(trend->event_count, trend->alarms + MAX_OLD_EVENTS), width = options->width;
    for (size_t i = 0; i < shown; i++) {
        const struct trend_event *event = &trend->events[i];
        if (!options->gate || !is_lapse(trend, event))
            list->item(out, history_event(trend, event), width);
        if (event->command)
            list->command(out, event->command);
    }
    if (shown < trend->event_count)
        list->item(out,
                   xasprintf("JSON and HTML hold %zu older events.", trend->event_count - shown),
                   width);
    if (trend->tracks.models.count > 1)
        list->item(out, history_models(trend), width);
    char *gate = history_gate(trend, options->gate);
    if (!gate)
        return;
    if (out->length)
        strbuf_putc(out, '\n');
    list->heading(out, gate, width);
    for (size_t i = 0; i < trend->lapse_count; i++)
        list->item(out, history_lapse(trend, &trend->lapses[i]), width);
}

static void add_acknowledgement(struct strlist *lines, const struct trend *trend,
                                const struct track *track)
{
    const char *workload = track->last.result->workload;
    AUTO_FREE char *glob = study_glob_of(track->last.target->name, workload ? workload : "geomean");
    AUTO_FREE char *quoted = text_replace(glob, "'", "''");
    AUTO_FREE char *line = xasprintf("  - {workload: '%s', until: %.10s, reason: ...}\n", quoted,
                                     trend->nights[trend->night_count - 1].started);
    strlist_add_unique(lines, line);
}

static void add_acknowledgements(struct strbuf *out, const struct trend *trend, enum gate gate)
{
    AUTO(strlist) lines = {0};
    for (size_t i = 0; i < trend->alarms; i++)
        add_acknowledgement(&lines, trend, trend->events[i].track);
    for (size_t i = 0; gate == GATE_STRICT && i < trend->lapse_count; i++)
        if (trend->lapses[i].kind < EVENT_UNFINISHED)
            add_acknowledgement(&lines, trend, trend->lapses[i].track);
    AUTO_FREE char *all = strlist_join(&lines, "");
    AUTO_FREE char *printable = text_printable(all);
    if (lines.count)
        strbuf_printf(
            out, "\nTo stop the alarm without mending it, add to the policy:\nacknowledged:\n%s",
            printable);
}

static void text_heading(struct strbuf *out, char *text, size_t width)
{
    paragraph_render(out, "", text, width);
    free(text);
}

static void text_item(struct strbuf *out, char *text, size_t width)
{
    paragraph_render(out, "- ", text, width);
    free(text);
}

static void text_command(struct strbuf *out, const char *command)
{
    AUTO_FREE char *printable = text_printable(command);
    strbuf_printf(out, "  " FIND_COMMIT "\n    %s\n", printable);
}

void history_text(struct strbuf *out, const struct trend *trend,
                  const struct history_options *options)
{
    AUTO(table) table = track_table(trend, SIZE_MAX);
    AUTO(strbuf) events = {0};
    text_heading(out, history_headline(trend), options->width);
    strbuf_putc(out, '\n');
    table_render(&table, out, options->width);
    list_events(&events, trend, options, &(struct lister){text_heading, text_item, text_command});
    if (events.length)
        strbuf_printf(out, "\n%s", events.data);
    add_acknowledgements(out, trend, options->gate);
}

static void markdown_heading(struct strbuf *out, char *text, size_t width)
{
    (void)width;
    markdown_line(out, "**", text, "**\n\n");
}

static void markdown_item(struct strbuf *out, char *text, size_t width)
{
    (void)width;
    markdown_line(out, "- ", text, "\n");
}

/* Nothing ends an indented block but a line that is not indented. */
static void markdown_command(struct strbuf *out, const char *command)
{
    AUTO_FREE char *printable = text_printable(command);
    AUTO_FREE char *indented = text_replace(printable, "\n", "\n      ");
    strbuf_printf(out, "  " FIND_COMMIT "\n\n      %s\n\n", indented);
}

void history_markdown(struct strbuf *out, const struct trend *trend,
                      const struct history_options *options)
{
    AUTO(table) table = track_table(trend, MAX_MARKDOWN_ROWS);
    AUTO(strbuf) events = {0};
    markdown_heading(out, history_headline(trend), 0);
    list_events(&events, trend, options,
                &(struct lister){markdown_heading, markdown_item, markdown_command});
    if (events.length)
        strbuf_printf(out, "%s\n", events.data);
    markdown_table(out, &table);
    if (trend->tracks.count > MAX_MARKDOWN_ROWS)
        strbuf_printf(out, "The other formats hold %zu more.\n",
                      trend->tracks.count - MAX_MARKDOWN_ROWS);
}
