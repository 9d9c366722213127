/* The forest plot as a picture of its own. */
#include "analysis/base/text.h"
#include "analysis/report/assets.h"
#include "analysis/report/forest.h"
#include "analysis/report/markup.h"
#include "analysis/report/phrases.h"
#include "analysis/report/report.h"

enum { WIDTH = 860, PLOT_LEFT = 420, ROW = 24, HEAD = 78 };

static void begin_row(struct strbuf *out, size_t row, const char *name, const char *ruling,
                      const struct interval *interval)
{
    AUTO_FREE char *label = text_shorten(name, 19);
    AUTO_FREE char *change = phrase_change(interval);
    AUTO_FREE char *range = phrase_interval(interval);
    size_t top = HEAD + row * ROW, base = top + 16;
    markup(
        out,
        "<text x=\"16\" y=\"%zu\">%s</text><text class=\"%s\" x=\"160\" y=\"%zu\">%s</text><text "
        "class=\"number\" x=\"295\" y=\"%zu\">%s</text><text class=\"number faint\" x=\"405\" "
        "y=\"%zu\">%s</text><svg x=\"%d\" y=\"%zu\" width=\"%d\" height=\"%d\">",
        base, label, ruling, base, ruling, base, change, base, range, PLOT_LEFT, top,
        WIDTH - PLOT_LEFT - 16, ROW);
}

void report_svg(struct strbuf *out, const struct findings *findings,
                const struct report_options *options)
{
    AUTO(decisions) decisions = decisions_of(findings, options->policy);
    AUTO_FREE struct decision *ranked = decisions_ranked(&decisions);
    struct scale scale = forest_scale(&decisions);
    char *const *variants = findings->study->plan.variants.items;
    const struct mean *overall = findings_overall(findings, decisions.side);
    size_t height = HEAD + (decisions.count + 1) * ROW + 40;
    markup(out,
           "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"%d\" height=\"%zu\" "
           "viewBox=\"0 0 %d %zu\" font-family=\"system-ui,sans-serif\" "
           "font-size=\"13\"><title>Overhead of each package</title>\n",
           WIDTH, height, WIDTH, height);
    strbuf_printf(out, "<style>%s</style>\n", asset_plot_css);
    markup(out,
           "<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/><text x=\"16\" y=\"28\" "
           "font-size=\"17\" font-weight=\"600\">Overhead of %s against %s</text><svg x=\"%d\" "
           "y=\"%d\" width=\"%d\" height=\"32\">",
           variants[decisions.side], variants[0], PLOT_LEFT, HEAD - 34, WIDTH - PLOT_LEFT - 16);
    forest_axis(out, &scale, options->policy->budget_pct);
    markup(out, "</svg>\n");
    for (size_t i = 0; i < decisions.count; i++) {
        const struct decision *decision = &ranked[i];
        begin_row(out, i, decision->target->name, ruling_names[decision->ruling],
                  &decision->overall);
        forest_row(out, &scale, ruling_names[decision->ruling], decision->terms.budget_pct,
                   decision->mean ? &decision->mean->figure.interval : &decision->overall,
                   &decision->overall);
        markup(out, "</svg>\n");
    }
    if (overall) {
        markup(out, "<g font-weight=\"600\">");
        begin_row(out, decisions.count, "all packages", "", &overall->figure.interval);
        forest_row(out, &scale, "all", options->policy->budget_pct, &overall->figure.interval,
                   NULL);
        markup(out, "</svg></g>\n");
    }
    AUTO_FREE char *warning = phrase_warning(findings->study);
    if (warning)
        markup(out, "<text class=\"opt-out\" x=\"16\" y=\"50\">Two compilers: this is not a "
                    "frame-pointer effect.</text>");
    markup(out,
           "<text class=\"faint\" x=\"16\" y=\"%zu\" font-size=\"12\">Thick bars are 95%% "
           "intervals. Thin lines, and the packages' printed intervals, are the wider ones that "
           "decide.</text></svg>\n",
           height - 14);
}
