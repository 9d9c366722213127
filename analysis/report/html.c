/* The report as one HTML page: the answer and the forest plot, the packages, and the method. */
#include <sys/param.h>

#include "analysis/base/embed.h"
#include "analysis/base/text.h"
#include "analysis/decide/decision.h"
#include "analysis/decide/decision_words.h"
#include "analysis/pooled/pooled_output.h"
#include "analysis/proof/proof.h"
#include "analysis/report/forest.h"
#include "analysis/report/html_package.h"
#include "analysis/report/report.h"
#include "analysis/report/shared.h"
#include "analysis/study/command_line.h"
#include "analysis/wording/figures.h"
#include "analysis/wording/sentences.h"

EMBED(packages_js, "analysis/report/packages.js");

/* With more than MAX_OPEN_PACKAGES, the page folds and shortens each package. */
enum { MAX_OPEN_PACKAGES = 30, MAX_NOTES = 100 };

static void add_overall(struct strbuf *out, const struct decisions *decisions, size_t index)
{
    const struct findings *findings = decisions->findings;
    const struct mean *overall = &findings->overalls[index].means[decisions->side];
    markup(out, index ? "<div class=\"wide\"><b>" : "<div class=\"wide\"><b id=\"overall\">");
    if (!overall->parts) {
        markup(out, "No result</b><span>Nothing valid was measured.</span></div>");
        return;
    }
    AUTO_FREE char *named = findings_name(findings, format_change(overall->figure.interval).text,
                                          findings->overalls[index].arch);
    AUTO_FREE char *headline = describe_overall_mean(overall, true);
    markup(out,
           "%s</b><span>95%% interval %s, %s against %s%s%s. Positive is slower. %s</span></div>",
           named, format_range(overall->figure.interval).text,
           findings_label(findings, decisions->side), findings_label(findings, 0),
           overall->left_out ? ", with failures left out" : "",
           overall->proven && !overall->single_layout ? "" : ", not all proven over layouts",
           headline);
}

static void add_answer(struct strbuf *out, const struct decisions *decisions)
{
    static const enum decision_kind order[] = {DECISION_KEEP, DECISION_OPT_OUT, DECISION_UNDECIDED};
    markup(out, "<div class=\"answer\">");
    for (size_t i = 0; i < decisions->findings->overall_count; i++)
        add_overall(out, decisions, i);
    for (size_t i = 0; i < COUNT_OF(order); i++)
        markup(out, "<div><b class=\"%s\">%zu</b><span>%s</span></div>", decision_names[order[i]],
               decisions->tally[order[i]], decision_names[order[i]]);
    AUTO_FREE char *where = describe_processors_rule(decisions);
    markup(out, "</div>\n<p id=\"where\">%s", where);
    const struct replicates *replicates = decisions->findings->replicates;
    if (replicates && replicates->apart_count)
        markup(
            out,
            " Results that are no replicates of the rest are <a href=\"#apart\">listed apart</a>.");
    markup(out, "</p>\n");
}

static void add_row(struct strbuf *out, const struct forest *forest, const struct forest_row *row,
                    const struct findings *findings)
{
    AUTO_FREE char *all = findings->side_count > 2
                              ? xasprintf("all, %s", findings_label(findings, row->side))
                              : xstrdup("all packages");
    AUTO_FREE char *label = findings_name(findings, all, row->arch);
    AUTO_FREE char *range = forest_elsewhere(row);
    bool several = forest->processors.count > 0;
    if (row->target)
        markup(out, "<tr><td><a href=\"#p%zu\">%s</a></td>",
               (size_t)(row->target - findings->targets), row->target->label);
    else
        markup(out, "<tr><td>%s</td>", label);
    markup(out, "<td class=\"%s\">%s", row->kind, row->kind);
    if (several && row->provisional)
        markup(out, " <small>provisional</small>");
    if (row->reason)
        markup(out, " <small class=\"why\">%s</small>", row->reason);
    markup(out, "</td><td class=\"r\">%s</td><td class=\"r faint\">%s",
           format_change(row->printed).text, format_range(row->printed).text);
    if (several)
        markup(out, " <small>%s</small>", range);
    markup(out, "</td><td class=\"plot\"><svg aria-hidden=\"true\"");
    markup(out, several ? " style=\"height:%zupx\">" : ">", forest->row_height);
    forest_draw(out, forest, row);
    markup(out, "</svg></td></tr>\n");
}

static void add_key(struct strbuf *out, const struct strlist *processors)
{
    for (size_t i = 0; i < processors->count; i++) {
        AUTO_FREE char *colour = forest_colour(i);
        markup(out, i ? "" : "<ul class=\"key small\">");
        markup(out, "<li><i class=\"%s\"></i>%s</li>", colour, processors->items[i]);
    }
    markup(out, processors->count ? "</ul>\n" : "");
}

/* The first screen: the answer, and the forest plot. */
static void add_summary(struct strbuf *out, const struct decisions *decisions)
{
    AUTO(forest) forest = forest_of(decisions);
    add_answer(out, decisions);
    add_key(out, &forest.processors);
    markup(out, "<div class=\"tools\" hidden><input id=\"search\" type=\"search\" "
                "placeholder=\"Find a package\" aria-label=\"Find a package\"><select "
                "id=\"choice\" aria-label=\"Decision\"><option value=\"\">all "
                "decisions<option>keep<option>opt-out<option>undecided</select><span id=\"count\" "
                "class=\"small\"></span></div>\n");
    markup(
        out,
        "<div class=\"%s\"><table id=\"forest\" class=\"%s\"><thead><tr><th>package</th><th>"
        "decision</th><th class=\"r\">overhead</th><th class=\"r\">interval</th><th class=\"plot\">"
        "<svg aria-hidden=\"true\">",
        decisions->count > MAX_OPEN_PACKAGES ? "long" : "", decisions->several ? "several" : "");
    forest_axis(out, &forest.scale, decisions->policy->budget_pct);
    markup(out, "</svg></th></tr></thead><tbody>\n");
    for (size_t i = 0; i < decisions->count; i++)
        add_row(out, &forest, &forest.rows[i], decisions->findings);
    markup(out, "</tbody><tfoot>");
    for (size_t i = decisions->count; i < forest.row_count; i++)
        add_row(out, &forest, &forest.rows[i], decisions->findings);
    AUTO_FREE char *policy = describe_policy(decisions);
    markup(
        out,
        "</tfoot></table></div>\n<p class=\"small\">%s %s See the <a href=\"#threats\">threats to "
        "validity</a>.</p>\n",
        forest_caption(&forest), policy);
}

static void add_list(struct sections *sections, const struct strlist *items)
{
    for (size_t i = 0; i < MIN(items->count, MAX_NOTES); i++) {
        AUTO_FREE char *text = text_shorten(items->items[i], 1000);
        sections_item(sections, "%s", text);
    }
    if (items->count > MAX_NOTES)
        sections_item(sections, "The text report holds %zu more.", items->count - MAX_NOTES);
}

static void add_machine(struct sections *sections, const struct machine *machine)
{
    AUTO_FREE char *description = describe_machine(machine);
    sections_heading(sections, "Machine");
    sections_say(sections, "%s.", machine->id ? description : "Unknown");
    struct table *table = sections_table(sections, "ll");
    TABLE_ADD(table, "condition", "when the study began");
    for (size_t i = 0; i < machine->condition_count; i++)
        TABLE_ADD(table, machine->conditions[i].name, machine->conditions[i].value);
}

static void add_studies(struct sections *sections, const struct findings *findings)
{
    sections_heading(sections, "Studies");
    studies_show(sections, findings->replicates);
    sections_last(sections)->class = "long";
    studies_show_apart(sections, findings, MAX_NOTES - 1);
}

static void add_source(struct table *table, const char *name, const struct source_record *source)
{
    if (!source->kind)
        return;
    TABLE_ADD(table, name);
    table_add(table, "%s %s%s", source->kind, source->location ? source->location : "",
              source->patched ? ", patched" : "");
    table_add(table, "%.24s", source->version ? source->version : "-");
    table_add(table, "%.24s", source->sha256 ? source->sha256 : "-");
}

/* Each package's clean root, and each different build once. */
static struct strlist list_builds(const struct findings *findings)
{
    struct strlist builds = {0};
    AUTO(index) seen = {0};
    for (size_t t = 0; t < findings->target_count; t++) {
        const struct target_record *target = findings->targets[t].record;
        AUTO_FREE char *root = target->root ? describe_root(target->root) : NULL;
        if (root)
            strlist_take(&builds, xasprintf("%s: %s", findings->targets[t].label, root));
        for (size_t i = 0; i < target->build_count; i++) {
            AUTO_FREE char *line = describe_build(&target->builds[i]);
            if (index_set(&seen, line, t) == NOT_INDEXED)
                strlist_add(&builds, line);
        }
    }
    return builds;
}

static void add_sources(struct sections *sections, const struct findings *findings)
{
    AUTO(strlist) builds = list_builds(findings);
    if (!builds.count)
        return;
    sections_heading(sections, "Compilers and sources");
    sections_say(sections, "Each package's own flags stand at the dots.");
    add_list(sections, &builds);
    struct table *table = sections_table(sections, "llll");
    sections_last(sections)->class = findings->target_count > MAX_OPEN_PACKAGES ? "long" : NULL;
    TABLE_ADD(table, "package", "source", "version", "start of its SHA-256");
    AUTO(index) seen = {0};
    for (size_t t = 0; t < findings->target_count; t++) {
        const struct target_record *target = findings->targets[t].record;
        add_source(table, findings->targets[t].label, &target->source);
        for (size_t i = 0; i < target->use_count; i++) {
            AUTO_FREE char *name = xasprintf("%s (library)", target->uses[i].name);
            if (index_set(&seen, name, t) == NOT_INDEXED)
                add_source(table, name, &target->uses[i].source);
        }
    }
}

static void add_method(struct sections *sections, const struct findings *findings)
{
    sections_heading(sections, "Method");
    if (!method_of(&findings->study->plan)->paired) {
        sections_say(sections,
                     "Another tool took these samples. A figure is the difference between the two "
                     "sides' 20%% trimmed means of log times, with Yuen's interval.");
        sections_code(sections, "%s", findings->command);
        return;
    }
    sections_say(
        sections,
        "Each package is built once for each variant, and the unwind tables of the code that ran "
        "prove that the flag took effect. A pair is one run of each variant, pinned, on a fresh "
        "random placement of the functions, since placement alone can move time more than the flag "
        "does. In lockstep the two take turns of milliseconds on one CPU, so both feel the same "
        "machine; sequential pairs run one after the other in balanced order.");
    sections_say(sections,
                 "A figure is the 20%% trimmed mean of the pairs' log ratios, with Yuen's interval "
                 "over layouts. Measuring stops on the interval's width or on time, never on where "
                 "it lies. A change whose interval lies within %g%% is called negligible.",
                 findings->margin_pct);
    if (findings->replicates)
        sections_say(sections,
                     "Results with the same definition, source, compiler and sides are replicates. "
                     "A processor's figure weighs its sittings, and allows for how they differ. "
                     "The mean gives each processor the same weight, and its interval and the "
                     "range for another come from how the processors differ, by Student's t.");
    AUTO_FREE char *replicate =
        command_line_to_replicate(&(struct replicate_line){.dir = "STUDY", .output = "replicate"});
    sections_heading(sections, "Reproducing it");
    markup(
        sections_markup(sections),
        "<p>With the folder behind this page as STUDY, this measures the same on your machine with "
        "a new seed, and prints what agrees. <code>--only PACKAGE</code> takes one package.</p>");
    sections_code(sections, "%s", replicate);
    markup(
        sections_markup(sections),
        "<p>Then <code>fpab decide STUDY replicate</code> counts yours in. <code>fpab "
        "verify</code> checks a study's files, and <code>fpab report --format html</code> makes "
        "this page again, byte for byte, given the same policy. %s measured by fpab %s, with:</p>",
        findings->replicates ? "The newest study was" : "It was", findings->study->fpab_version);
    sections_code(sections, "%s", findings->command);
}

void report_html(struct strbuf *out, const struct findings *findings,
                 const struct report_options *options)
{
    const struct study *study = findings->study;
    AUTO(sections) sections = {.script = packages_js};
    AUTO(decisions) decisions = decisions_of(findings, options->policy);
    AUTO_FREE struct decision *ranked = decisions_ranked(&decisions);
    AUTO_FREE char *setting = describe_setting(findings);
    AUTO_FREE char *warning = sentence_of(findings->warning);
    sections_say(&sections, "%s, %.10s", setting, study->started ? study->started : "");
    sections_last(&sections)->class = "small";
    if (warning)
        sections_bold(&sections, "%s", warning)->class = "opt-out";
    add_summary(sections_markup(&sections), &decisions);
    if (factorial_rows(findings)) {
        sections_heading(&sections, "Factorial");
        factorial_show(&sections, findings);
    }
    sections_heading(&sections, "Packages");
    AUTO(strlist) processors = findings_processors(findings);
    AUTO(advice_list) advice = advice_for_readers(&decisions);
    for (size_t i = 0; i < decisions.count; i++)
        html_package(&sections, &advice, &ranked[i], &processors,
                     decisions.count > MAX_OPEN_PACKAGES);
    if (findings->replicates)
        add_studies(&sections, findings);
    else
        add_machine(&sections, &study->machine);
    add_sources(&sections, findings);
    add_method(&sections, findings);

    AUTO(strlist) threats = threats_as_sentences(findings);
    AUTO(strlist) notes = notes_as_sentences(findings);
    sections_heading(&sections, "Threats to validity")->id = "threats";
    add_list(&sections, &threats);
    if (notes.count)
        sections_heading(&sections, "Notes");
    add_list(&sections, &notes);
    AUTO_FREE char *title =
        !warning && judged_side_is_fit(&study->plan, decisions.side)
            ? xstrdup("What frame pointers cost")
            : xasprintf("%s against %s", findings_label(findings, decisions.side),
                        findings_label(findings, 0));
    sections_page(out, &sections, title);
}
