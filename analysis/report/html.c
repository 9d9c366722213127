/* The evidence page: one file that needs neither a network nor scripts. */
#include <sys/param.h>

#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/decide/judged_side.h"
#include "analysis/findings/origin.h"
#include "analysis/report/assets.h"
#include "analysis/report/details.h"
#include "analysis/report/factorial_table.h"
#include "analysis/report/forest.h"
#include "analysis/report/html_package.h"
#include "analysis/report/markup.h"
#include "analysis/report/notes.h"
#include "analysis/report/phrases.h"
#include "analysis/report/report.h"
#include "analysis/report/sentences.h"

enum { MAX_ROOMY = 30, MAX_NOTES = 100 };

static void add_answer(struct strbuf *out, const struct decisions *decisions)
{
    const struct findings *findings = decisions->findings;
    char *const *variants = findings->study->plan.variants.items;
    const struct mean *overall = &findings->means[decisions->side];
    markup(out, "<div class=\"answer\">");
    if (overall->parts) {
        AUTO_FREE char *interval = phrase_interval(&overall->figure.interval);
        markup(out,
               "<div><b id=\"overall\">%+.2f%%</b><span>95%% interval %s. The geometric mean of "
               "%zu package%s, %s against %s%s%s. Positive is slower.</span></div>",
               overall->figure.interval.change_pct, interval, overall->parts,
               overall->parts == 1 ? "" : "s", variants[decisions->side], variants[0],
               overall->left_out ? ", with failures left out" : "",
               overall->proven && !overall->single_layout ? "" : ", not all proven over layouts");
    } else {
        markup(
            out,
            "<div><b id=\"overall\">No result</b><span>Nothing valid was measured.</span></div>");
    }
    for (const enum decision_kind *kind =
             (const enum decision_kind[]){DECISION_KEEP, DECISION_OPT_OUT, DECISION_UNDECIDED,
                                          DECISION_KINDS};
         *kind != DECISION_KINDS; kind++)
        markup(out, "<div><b class=\"%s\">%zu</b><span>%s</span></div>", decision_names[*kind],
               decisions->tally[*kind], decision_names[*kind]);
    markup(out, "</div>\n");
}

static void add_figures(struct strbuf *out, const char *kind, const struct interval *interval)
{
    AUTO_FREE char *change = phrase_change(interval);
    AUTO_FREE char *range = phrase_interval(interval);
    markup(out,
           "<td class=\"%s\">%s</td><td class=\"r\">%s</td><td class=\"r faint\">%s</td><td "
           "class=\"plot\"><svg aria-hidden=\"true\">",
           kind, kind, change, range);
}

static void add_forest(struct strbuf *out, const struct decisions *decisions,
                       const struct decision *ranked)
{
    const struct findings *findings = decisions->findings;
    struct scale scale = forest_scale(decisions);
    double budget = decisions->policy->budget_pct;
    markup(out, "<div class=\"tools\" hidden><input id=\"search\" type=\"search\" "
                "placeholder=\"Find a package\" aria-label=\"Find a package\"><select "
                "id=\"choice\" aria-label=\"Decision\"><option value=\"\">all "
                "decisions<option>keep<option>opt-out<option>undecided</select><span id=\"count\" "
                "class=\"small\"></span></div>\n");
    markup(out,
           "<div class=\"%s\"><table id=\"forest\"><thead><tr><th>package</th><th>decision</th><th "
           "class=\"r\">overhead</th><th class=\"r\">interval</th><th class=\"plot\"><svg "
           "aria-hidden=\"true\">",
           decisions->count > MAX_ROOMY ? "long" : "");
    forest_axis(out, &scale, budget);
    markup(out, "</svg></th></tr></thead><tbody>\n");
    for (const struct decision *decision = ranked; decision < ranked + decisions->count;
         decision++) {
        markup(out, "<tr><td><a href=\"#p%zu\">%s</a></td>",
               (size_t)(decision->target - findings->targets), decision->target->record->name);
        add_figures(out, decision_names[decision->kind], &decision->overall);
        forest_row(out, &scale, decision_names[decision->kind], decision->terms.budget_pct,
                   decision->mean ? &decision->mean->figure.interval : &decision->overall,
                   &decision->overall);
        markup(out, "</svg></td></tr>\n");
    }
    markup(out, "</tbody><tfoot>");
    for (size_t side = 1; side < findings->study->plan.variants.count; side++) {
        const struct mean *overall = &findings->means[side];
        if (!overall->parts)
            continue;
        markup(out,
               findings->study->plan.variants.count > 2 ? "<tr><td>all, %s</td>"
                                                        : "<tr><td>all packages</td>",
               findings->study->plan.variants.items[side]);
        add_figures(out, "", &overall->figure.interval);
        forest_row(out, &scale, "all", budget, &overall->figure.interval, NULL);
        markup(out, "</svg></td></tr>");
    }
    AUTO_FREE char *policy = phrase_policy(decisions);
    markup(out,
           "</tfoot></table></div>\n<p class=\"small\">%s They are printed for each package and "
           "drawn as thin lines; thick bars are plain 95%% intervals. A package with a mean within "
           "budget can still be held back by one workload. See the <a href=\"#threats\">threats to "
           "validity</a>.</p>\n",
           policy);
}

static void add_list(struct strbuf *out, const struct strlist *items)
{
    markup(out, "<ul>");
    for (size_t i = 0; i < MIN(items->count, MAX_NOTES); i++) {
        AUTO_FREE char *text = text_shorten(items->items[i], 1000);
        markup(out, "<li>%s</li>\n", text);
    }
    if (items->count > MAX_NOTES)
        markup(out, "<li>The text report holds %zu more.</li>", items->count - MAX_NOTES);
    markup(out, "</ul>\n");
}

static void add_machine(struct strbuf *out, const struct machine *machine)
{
    AUTO(table) table = {.alignment = "ll"};
    STRLIST_ADD(&table.cells, "condition", "when the study began");
    for (size_t i = 0; i < machine->condition_count; i++)
        STRLIST_ADD(&table.cells, machine->conditions[i].name, machine->conditions[i].value);
    AUTO_FREE char *description = details_machine(machine);
    markup(out, "<h2>Machine</h2><p>%s.</p>", machine->id ? description : "Unknown");
    html_table(out, &table);
}

static void add_source(struct table *table, const char *name, const struct source_record *source)
{
    if (!source->kind)
        return;
    table_add(table, "%s", name);
    table_add(table, "%s %s%s", source->kind, source->location ? source->location : "",
              source->patched ? ", patched" : "");
    table_add(table, "%.24s", source->version ? source->version : "-");
    table_add(table, "%.24s", source->sha256 ? source->sha256 : "-");
}

static void add_sources(struct strbuf *out, const struct study *study)
{
    AUTO(table) table = {.alignment = "llll"};
    AUTO(strlist) builds = {0};
    AUTO(index) seen = {0};
    STRLIST_ADD(&table.cells, "package", "source", "version", "start of its SHA-256");
    for (size_t t = 0; t < study->target_count; t++) {
        const struct target_record *target = &study->targets[t];
        add_source(&table, target->name, &target->source);
        for (size_t i = 0; i < target->use_count; i++) {
            AUTO_FREE char *name = xasprintf("%s (library)", target->uses[i].name);
            if (index_set(&seen, name, t) == NOT_INDEXED)
                add_source(&table, name, &target->uses[i].source);
        }
        for (size_t i = 0; i < target->build_count; i++) {
            AUTO_FREE char *line = details_build(&target->builds[i]);
            if (index_set(&seen, line, t) == NOT_INDEXED)
                strlist_add(&builds, line);
        }
    }
    if (!builds.count)
        return;
    markup(out, "<h2>Compilers and sources</h2><p>Each package's own flags stand at the dots.</p>");
    add_list(out, &builds);
    markup(out, "<div class=\"%s\">", study->target_count > MAX_ROOMY ? "long" : "");
    html_table(out, &table);
    markup(out, "</div>\n");
}

static void add_method(struct strbuf *out, const struct findings *findings)
{
    const char *command = findings->command;
    if (!origin_rules_of(&findings->study->plan)->paired) {
        markup(out,
               "<h2>Method</h2><p>Another tool took these samples. A figure is the difference "
               "between the two sides' 20%% trimmed means of log times, with Yuen's "
               "interval.</p><pre>%s</pre>\n",
               command);
        return;
    }
    markup(out,
           "<h2>Method</h2><p>Each package is built once for each variant, and the unwind tables "
           "of the code that ran prove that the flag took effect. A pair is one run of each "
           "variant, pinned, on a fresh random placement of the functions, since placement alone "
           "can move time more than the flag does. In lockstep the two take turns of milliseconds "
           "on one CPU, so both feel the same machine; sequential pairs run one after the other in "
           "balanced order.</p>"
           "<p>A figure is the 20%% trimmed mean of the pairs' log ratios, with Yuen's interval "
           "over layouts. Measuring stops on the interval's width or on time, never on where it "
           "lies. A change whose interval lies within %g%% is called negligible.</p>",
           findings->margin_pct);
    markup(out,
           "<h2>Reproducing it</h2><pre>%s</pre><p>With the study's folder, <code>fpab "
           "verify</code> checks its files and <code>fpab report --format html</code> makes this "
           "page again, byte for byte, given the same policy. Measured by fpab %s.</p>\n",
           command, findings->study->fpab_version);
}

void report_html(struct strbuf *out, const struct findings *findings,
                 const struct report_options *options)
{
    const struct study *study = findings->study;
    AUTO(decisions) decisions = decisions_of(findings, options->policy);
    AUTO_FREE struct decision *ranked = decisions_ranked(&decisions);
    AUTO_FREE char *setting = phrase_setting(study);
    AUTO_FREE char *date = xasprintf("%.10s", study->started ? study->started : "");
    char *const *variants = study->plan.variants.items;
    AUTO_FREE char *warning = sentence_of(findings->warning);
    bool is_frames = !warning && judged_side_is_fit(&study->plan, decisions.side);
    AUTO_FREE char *title = is_frames
                                ? xstrdup("What frame pointers cost")
                                : xasprintf("%s against %s", variants[decisions.side], variants[0]);
    html_begin(out, title);
    markup(out, "<p class=\"small\">%s, %s</p>\n", setting, date);
    if (warning)
        markup(out, "<p class=\"opt-out\"><b>%s</b></p>\n", warning);
    add_answer(out, &decisions);
    add_forest(out, &decisions, ranked);
    AUTO_FREE char *caption = factorial_caption(findings);
    AUTO(table) effects = factorial_table(findings);
    if (caption)
        markup(out, "<h2>Factorial</h2><p>%s</p>", caption);
    html_table(out, &effects);
    markup(out, "<h2>Packages</h2>\n");
    for (size_t i = 0; i < decisions.count; i++)
        html_package(out, &decisions, &ranked[i], decisions.count > MAX_ROOMY);
    add_machine(out, &study->machine);
    add_sources(out, study);
    add_method(out, findings);

    AUTO(strlist) threats = threats_as_sentences(findings);
    AUTO(strlist) notes = notes_as_sentences(findings);
    markup(out, "<h2 id=\"threats\">Threats to validity</h2>");
    add_list(out, &threats);
    if (notes.count) {
        markup(out, "<h2>Notes</h2>");
        add_list(out, &notes);
    }
    strbuf_printf(out, "</main><script>\n%s</script></body></html>\n", asset_page_js);
}
