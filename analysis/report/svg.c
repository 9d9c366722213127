/* The forest plot as an image of its own. */
#include <string.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/decide/decision_words.h"
#include "analysis/pooled/pooled_output.h"
#include "analysis/report/forest.h"
#include "analysis/report/report.h"
#include "analysis/wording/figures.h"

/* LETTER is the mean width of a character in the widest common font, set in bold. */
enum { MARGIN = 16, GAP = 12, LETTER = 9, DECISION = 72, PLOT = 424, HEAD = 78, LINE = 17 };
enum { LONGEST_NAME = 19, LONGEST_PROCESSOR = 44, SMALL_LETTER = 7 };

struct picture {
    const struct findings *findings;
    const struct forest *forest;
    size_t name, change, range; /* the widths of those columns, in pixels */
};

static char *name_of(const struct picture *picture, const struct forest_row *row)
{
    AUTO_FREE char *name =
        text_shorten(row->target ? row->target->record->name : "all packages", LONGEST_NAME);
    return findings_name(picture->findings, name, row->arch);
}

static void make_room(struct picture *picture, const struct forest_row *row)
{
    AUTO_FREE char *name = name_of(picture, row);
    picture->name = MAX(picture->name, LETTER * strlen(name) + GAP);
    picture->change = MAX(picture->change, LETTER * strlen(format_change(row->printed).text) + GAP);
    picture->range = MAX(picture->range, LETTER * strlen(format_range(row->printed).text) + GAP);
}

static size_t plot_left(const struct picture *picture)
{
    return MARGIN + picture->name + DECISION + GAP + picture->change + picture->range + GAP;
}

static void draw_row(struct strbuf *out, const struct picture *picture,
                     const struct forest_row *row, size_t top)
{
    const struct forest *forest = picture->forest;
    AUTO_FREE char *name = name_of(picture, row);
    size_t base = top + 16, right = plot_left(picture) - GAP;
    markup(out, *row->kind ? "<g>" : "<g font-weight=\"600\">");
    if (row->reason)
        markup(out, "<title>%s</title>", row->reason);
    markup(out, "<text x=\"%d\" y=\"%zu\">%s</text>", MARGIN, base, name);
    markup(out, "<text class=\"%s\" x=\"%zu\" y=\"%zu\">%s%s</text>", row->kind,
           MARGIN + picture->name, base, row->kind, row->of_part ? "*" : "");
    markup(out, "<text class=\"number\" x=\"%zu\" y=\"%zu\">%s</text>", right - picture->range,
           base, format_change(row->printed).text);
    markup(out, "<text class=\"number faint\" x=\"%zu\" y=\"%zu\">%s</text>", right, base,
           format_range(row->printed).text);
    if (forest->processors.count) {
        AUTO_FREE char *prediction = forest_elsewhere(row);
        markup(out,
               "<path class=\"rule\" d=\"M%d %zuH%zu\"/><g class=\"faint\" font-size=\"11\" "
               "font-weight=\"400\"><text x=\"%zu\" y=\"%zu\">%s</text><text class=\"number\" "
               "x=\"%zu\" y=\"%zu\">%s</text></g>",
               MARGIN, top, plot_left(picture) + PLOT, MARGIN + picture->name, base + LINE - 2,
               row->provisional ? "provisional" : "", right, base + LINE - 2, prediction);
    }
    markup(out, "<svg x=\"%zu\" y=\"%zu\" width=\"%d\" height=\"%zu\">", plot_left(picture), top,
           PLOT, forest->row_height);
    forest_draw(out, forest, row);
    markup(out, "</svg></g>\n");
}

/* Adds the key and the caption below *@y, and moves that down. */
static void draw_foot(struct strbuf *out, size_t *y, const struct picture *picture,
                      const struct decisions *decisions)
{
    const struct strlist *processors = &picture->forest->processors;
    size_t width = plot_left(picture) + PLOT - MARGIN, lines = (processors->count + 2) / 3;
    for (size_t i = 0; i < processors->count; i++) {
        AUTO_FREE char *colour = forest_colour(i);
        AUTO_FREE char *name = text_shorten(processors->items[i], LONGEST_PROCESSOR);
        size_t x = MARGIN + i / lines * width / 3, base = *y + (i % lines + 1) * LINE;
        markup(out,
               "<circle class=\"%s\" cx=\"%zu\" cy=\"%zu\" r=\"5\"/><text x=\"%zu\" y=\"%zu\" "
               "font-size=\"12\">%s</text>\n",
               colour, x + 5, base - 4, x + 16, base, name);
    }
    *y += lines ? lines * LINE + GAP / 2 : 0;
    AUTO_FREE char *where = describe_processors_rule(decisions);
    AUTO(strbuf) caption = {0};
    bool any_star = false;
    for (size_t i = 0; i < picture->forest->row_count; i++)
        any_star |= picture->forest->rows[i].of_part;
    AUTO_FREE char *text =
        xasprintf("%s %s%s", forest_caption(picture->forest), where,
                  any_star ? " A star marks the figure of one workload or processor." : "");
    paragraph_render(&caption, "", text, width / SMALL_LETTER);
    const struct overall *overall = decisions->findings->overalls;
    for (size_t i = 0; i < decisions->findings->overall_count; i++) {
        const struct mean *mean = &overall[i].means[decisions->side];
        AUTO_FREE char *headline = mean->parts > 1 ? describe_overall_mean(mean, false) : NULL;
        if (headline)
            paragraph_render(&caption, "", headline, width / SMALL_LETTER);
    }
    AUTO(strlist) folded = {0};
    strlist_split(&folded, strbuf_text(&caption), "\n");
    for (size_t i = 0; i < folded.count; i++)
        markup(out, "<text class=\"faint\" x=\"%d\" y=\"%zu\" font-size=\"12\">%s</text>\n", MARGIN,
               *y += LINE, folded.items[i]);
}

void report_svg(struct strbuf *out, const struct findings *findings,
                const struct report_options *options)
{
    AUTO(decisions) decisions = decisions_of(findings, options->policy);
    AUTO(forest) forest = forest_of(&decisions);
    /* At their narrowest, the columns still leave the caption its room. */
    struct picture picture = {findings, &forest, .name = 10 * (size_t)LETTER,
                              .change = 6 * (size_t)LETTER, .range = 14 * (size_t)LETTER};
    for (size_t i = 0; i < forest.row_count; i++)
        if (forest.rows[i].side == decisions.side)
            make_room(&picture, &forest.rows[i]);
    /* The head gives the image's height, so it is written last. */
    AUTO(strbuf) rows = {0};
    AUTO(strbuf) foot = {0};
    size_t width = plot_left(&picture) + PLOT + MARGIN, height = HEAD;
    for (size_t i = 0; i < forest.row_count; i++)
        if (forest.rows[i].side == decisions.side) {
            draw_row(&rows, &picture, &forest.rows[i], height);
            height += forest.row_height;
        }
    height += GAP;
    draw_foot(&foot, &height, &picture, &decisions);
    height += MARGIN;
    markup(out,
           "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"%zu\" height=\"%zu\" "
           "viewBox=\"0 0 %zu %zu\" font-family=\"system-ui,sans-serif\" "
           "font-size=\"13\"><title>Overhead of each package</title>\n",
           width, height, width, height);
    strbuf_printf(out, "<style>%s</style>\n", plot_css);
    markup(out,
           "<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/><text x=\"16\" y=\"28\" "
           "font-size=\"17\" font-weight=\"600\">Overhead of %s against %s</text><svg x=\"%zu\" "
           "y=\"%d\" width=\"%d\" height=\"32\" overflow=\"visible\">",
           findings_label(findings, decisions.side), findings_label(findings, 0),
           plot_left(&picture), HEAD - 34, PLOT);
    forest_axis(out, &forest.scale, options->policy->budget_pct);
    strbuf_printf(out, "</svg>\n%s", strbuf_text(&rows));
    if (findings->warning)
        markup(out, "<text class=\"opt-out\" x=\"16\" y=\"50\">Two compilers: this is not a "
                    "frame-pointer effect.</text>");
    strbuf_printf(out, "%s</svg>\n", strbuf_text(&foot));
}
