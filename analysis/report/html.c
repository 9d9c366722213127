/* The evidence page: one file that needs neither a network nor scripts. */
#include <sys/param.h>

#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/decide/judged_side.h"
#include "analysis/proof/origin.h"
#include "analysis/proof/repeat.h"
#include "analysis/render/assets.h"
#include "analysis/render/markup.h"
#include "analysis/report/details.h"
#include "analysis/report/factorial_table.h"
#include "analysis/report/html_package.h"
#include "analysis/report/html_summary.h"
#include "analysis/report/notes.h"
#include "analysis/report/phrases.h"
#include "analysis/report/report.h"
#include "analysis/report/studies.h"
#include "analysis/wording/sentences.h"

enum { MAX_NOTES = 100 };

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

static void add_studies(struct strbuf *out, const struct findings *findings)
{
    AUTO(table) table = studies_table(findings->replicates);
    AUTO(strlist) apart = studies_apart(findings, MAX_NOTES - 1);
    markup(out, "<h2>Studies</h2><div class=\"long\">");
    html_table(out, &table);
    markup(out, "</div>\n");
    if (!apart.count)
        return;
    markup(out, "<p id=\"apart\">%s</p>", APART_HEADING);
    add_list(out, &apart);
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

static void add_sources(struct strbuf *out, const struct findings *findings)
{
    AUTO(table) table = {.alignment = "llll"};
    AUTO(strlist) builds = {0};
    AUTO(index) seen = {0};
    STRLIST_ADD(&table.cells, "package", "source", "version", "start of its SHA-256");
    for (size_t t = 0; t < findings->target_count; t++) {
        const struct target_record *target = findings->targets[t].record;
        add_source(&table, findings->targets[t].label, &target->source);
        for (size_t i = 0; i < target->use_count; i++) {
            AUTO_FREE char *name = xasprintf("%s (library)", target->uses[i].name);
            if (index_set(&seen, name, t) == NOT_INDEXED)
                add_source(&table, name, &target->uses[i].source);
        }
        AUTO_FREE char *root = target->root ? details_root(target->root) : NULL;
        if (root)
            strlist_take(&builds, xasprintf("%s: %s", findings->targets[t].label, root));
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
    markup(out, "<div class=\"%s\">", findings->target_count > MAX_ROOMY ? "long" : "");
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
    if (findings->replicates)
        markup(out,
               "<p>Results with the same definition, source, compiler and sides are "
               "replicates. A processor's figure weighs its sittings, and allows for how they "
               "differ. The mean gives each processor the same weight, and its interval and "
               "the range for another come from how the processors differ, by Student's t.</p>");
    AUTO_FREE char *replicate = repeat_replicate("STUDY", NULL);
    markup(out,
           "<h2>Reproducing it</h2><p>With the folder behind this page as STUDY, this measures the "
           "same on your machine with a new seed, and prints what agrees. <code>--only "
           "PACKAGE</code> takes one package.</p><pre>%s</pre><p>Then <code>fpab decide STUDY "
           "replicate</code> counts yours in. <code>fpab verify</code> checks a study's files, and "
           "<code>fpab report --format html</code> makes this page again, byte for byte, given the "
           "same policy. %s measured by fpab %s, with:</p><pre>%s</pre>\n",
           replicate, findings->replicates ? "The newest study was" : "It was",
           findings->study->fpab_version, command);
}

void report_html(struct strbuf *out, const struct findings *findings,
                 const struct report_options *options)
{
    const struct study *study = findings->study;
    AUTO(decisions) decisions = decisions_of(findings, options->policy);
    AUTO_FREE struct decision *ranked = decisions_ranked(&decisions);
    AUTO_FREE char *setting = phrase_setting(findings);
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
    html_summary(out, &decisions, ranked);
    AUTO_FREE char *caption = factorial_caption(findings);
    AUTO(table) effects = factorial_table(findings);
    if (caption)
        markup(out, "<h2>Factorial</h2><p>%s</p>", caption);
    html_table(out, &effects);
    markup(out, "<h2>Packages</h2>\n");
    AUTO(strlist) processors = findings_processors(findings);
    for (size_t i = 0; i < decisions.count; i++)
        html_package(out, &decisions, &ranked[i], &processors, decisions.count > MAX_ROOMY);
    if (findings->replicates)
        add_studies(out, findings);
    else
        add_machine(out, &study->machine);
    add_sources(out, findings);
    add_method(out, findings);

    AUTO(strlist) threats = threats_as_sentences(findings);
    AUTO(strlist) notes = notes_as_sentences(findings);
    markup(out, "<h2 id=\"threats\">Threats to validity</h2>");
    add_list(out, &threats);
    if (notes.count) {
        markup(out, "<h2>Notes</h2>");
        add_list(out, &notes);
    }
    strbuf_printf(out, "</main><script>\n%s%s</script></body></html>\n", asset_sort_js,
                  asset_page_js);
}
