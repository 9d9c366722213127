/* The forest plot as a picture of its own. */
#include <string.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/report/assets.h"
#include "analysis/report/forest.h"
#include "analysis/report/markup.h"
#include "analysis/report/phrases.h"
#include "analysis/report/report.h"

/* LETTER is the mean width of a character in the widest common font, set in bold. */
enum { MARGIN = 16, GAP = 12, LETTER = 9, DECISION = 72, PLOT = 424, ROW = 24, HEAD = 78 };
enum { LONGEST_NAME = 19 };

static const char everything[] = "all packages";

/* The widths of the columns whose text varies. */
struct columns {
    size_t name, change, range;
};

static void widen(size_t *column, const char *text)
{
    *column = MAX(*column, LETTER * strlen(text) + GAP);
}

static void make_room(struct columns *columns, const char *name, const struct interval *interval)
{
    AUTO_FREE char *label = text_shorten(name, LONGEST_NAME);
    AUTO_FREE char *change = phrase_change(interval);
    AUTO_FREE char *range = phrase_interval(interval);
    widen(&columns->name, label);
    widen(&columns->change, change);
    widen(&columns->range, range);
}

static size_t plot_left(const struct columns *columns)
{
    return MARGIN + columns->name + DECISION + columns->change + columns->range + GAP;
}

static void begin_row(struct strbuf *out, const struct columns *columns, size_t row,
                      const char *name, const char *kind, const struct interval *interval)
{
    AUTO_FREE char *label = text_shorten(name, LONGEST_NAME);
    AUTO_FREE char *change = phrase_change(interval);
    AUTO_FREE char *range = phrase_interval(interval);
    size_t top = HEAD + row * ROW, base = top + 16, right = plot_left(columns) - GAP;
    markup(out, "<text x=\"%d\" y=\"%zu\">%s</text>", MARGIN, base, label);
    markup(out, "<text class=\"%s\" x=\"%zu\" y=\"%zu\">%s</text>", kind, MARGIN + columns->name,
           base, kind);
    markup(out, "<text class=\"number\" x=\"%zu\" y=\"%zu\">%s</text>", right - columns->range,
           base, change);
    markup(out, "<text class=\"number faint\" x=\"%zu\" y=\"%zu\">%s</text>", right, base, range);
    markup(out, "<svg x=\"%zu\" y=\"%zu\" width=\"%d\" height=\"%d\">", plot_left(columns), top,
           PLOT, ROW);
}

void report_svg(struct strbuf *out, const struct findings *findings,
                const struct report_options *options)
{
    AUTO(decisions) decisions = decisions_of(findings, options->policy);
    AUTO_FREE struct decision *ranked = decisions_ranked(&decisions);
    struct scale scale = forest_scale(&decisions);
    char *const *variants = findings->study->plan.variants.items;
    const struct mean *overall = &findings->means[decisions.side];
    /* At their narrowest, the columns still leave the caption its room. */
    struct columns columns = {10 * (size_t)LETTER, 6 * (size_t)LETTER, 14 * (size_t)LETTER};
    for (size_t i = 0; i < decisions.count; i++)
        make_room(&columns, ranked[i].target->record->name, &ranked[i].overall);
    if (overall->parts)
        make_room(&columns, everything, &overall->figure.interval);
    size_t width = plot_left(&columns) + PLOT + MARGIN;
    size_t height = HEAD + (decisions.count + 1) * ROW + 40;
    markup(out,
           "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"%zu\" height=\"%zu\" "
           "viewBox=\"0 0 %zu %zu\" font-family=\"system-ui,sans-serif\" "
           "font-size=\"13\"><title>Overhead of each package</title>\n",
           width, height, width, height);
    strbuf_printf(out, "<style>%s</style>\n", asset_plot_css);
    markup(out,
           "<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/><text x=\"16\" y=\"28\" "
           "font-size=\"17\" font-weight=\"600\">Overhead of %s against %s</text><svg x=\"%zu\" "
           "y=\"%d\" width=\"%d\" height=\"32\">",
           variants[decisions.side], variants[0], plot_left(&columns), HEAD - 34, PLOT);
    forest_axis(out, &scale, options->policy->budget_pct);
    markup(out, "</svg>\n");
    for (size_t i = 0; i < decisions.count; i++) {
        const struct decision *decision = &ranked[i];
        begin_row(out, &columns, i, decision->target->record->name, decision_names[decision->kind],
                  &decision->overall);
        forest_row(out, &scale, decision_names[decision->kind], decision->terms.budget_pct,
                   decision->mean ? &decision->mean->figure.interval : &decision->overall,
                   &decision->overall);
        markup(out, "</svg>\n");
    }
    if (overall->parts) {
        markup(out, "<g font-weight=\"600\">");
        begin_row(out, &columns, decisions.count, everything, "", &overall->figure.interval);
        forest_row(out, &scale, "all", options->policy->budget_pct, &overall->figure.interval,
                   NULL);
        markup(out, "</svg></g>\n");
    }
    if (findings->warning)
        markup(out, "<text class=\"opt-out\" x=\"16\" y=\"50\">Two compilers: this is not a "
                    "frame-pointer effect.</text>");
    markup(out,
           "<text class=\"faint\" x=\"16\" y=\"%zu\" font-size=\"12\">Thick bars are 95%% "
           "intervals. Thin lines, and the packages' printed intervals, are the wider ones that "
           "decide.</text></svg>\n",
           height - 14);
}
