/* The report for a terminal. */
#include <inttypes.h>
#include <string.h>

#include "analysis/base/text.h"
#include "analysis/pooled/pooled_output.h"
#include "analysis/proof/proof.h"
#include "analysis/report/profiles.h"
#include "analysis/report/report.h"
#include "analysis/report/shared.h"
#include "analysis/wording/figures.h"
#include "analysis/wording/sentences.h"

enum { MIN_PLOT = 13, MAX_PLOT = 41 };

static const char pooled_legend[] =
    " The mean is over processors, each with the same weight: '4 on 3' is four studies on three of "
    "them. 'elsewhere' is where a study on another processor should fall.";

/* The axis of the plot that is drawn with characters, in percent. */
struct axis {
    double low, high, margin;
    size_t width; /* 0: no room for a plot */
};

static struct axis axis_for(const struct findings *findings, size_t side)
{
    double margin = findings->margin_pct;
    struct axis axis = {-1.5 * margin, 1.5 * margin, margin, 0};
    for (size_t w = 0; w < findings->workload_count; w++) {
        const struct interval *interval =
            &findings_primary(&findings->workloads[w], side)->figure.interval;
        axis.low = fmin(axis.low, interval->low_pct);
        axis.high = fmax(axis.high, interval->high_pct);
    }
    /* One huge interval must not squeeze the margin into zero's column. */
    axis.low = fmax(axis.low, -6 * margin);
    axis.high = fmin(axis.high, 8 * margin);
    return axis;
}

static size_t axis_column(const struct axis *axis, double pct)
{
    double place = (fmin(fmax(pct, axis->low), axis->high) - axis->low) / (axis->high - axis->low);
    return (size_t)lround(place * (double)(axis->width - 1));
}

/* Without an @interval, this adds the column's title. */
static void add_plot(struct table *table, const struct axis *axis, const struct interval *interval)
{
    char plot[MAX_PLOT + 1] = {0};
    memset(plot, ' ', axis->width);
    if (axis->width && !interval) {
        plot[axis_column(axis, 0)] = '0';
    } else if (axis->width) {
        plot[axis_column(axis, -axis->margin)] = plot[axis_column(axis, axis->margin)] = ':';
        plot[axis_column(axis, 0)] = '|';
        if (!isnan(interval->low_pct)) {
            for (size_t i = axis_column(axis, interval->low_pct);
                 i <= axis_column(axis, interval->high_pct); i++)
                plot[i] = plot[i] == '|' ? '+' : '-';
            plot[axis_column(axis, interval->change_pct)] = '*';
        }
        if (interval->low_pct < axis->low)
            plot[0] = '<';
        if (interval->high_pct > axis->high)
            plot[axis->width - 1] = '>';
    }
    TABLE_ADD(table, plot);
}

static void add_figure(struct table *table, const struct axis *axis, const struct figure *figure,
                       const char *verdict)
{
    const struct interval *interval = &figure->interval;
    TABLE_ADD(table, format_change(*interval).text, format_range(*interval).text);
    add_plot(table, axis, interval);
    TABLE_ADD(table, verdict ? verdict : verdict_names[figure->verdict]);
}

/* The last two columns, for several studies. */
static void add_scope(struct table *table, const struct scope *scope)
{
    table_add(table, "%zu on %zu", scope->replicates, scope->processor_count);
    TABLE_ADD(table, format_range(scope->prediction).text);
}

static void add_workload(struct table *table, const struct axis *axis,
                         const struct workload_findings *workload, size_t side)
{
    const struct figure *figure = &findings_primary(workload, side)->figure;
    TABLE_ADD(table, workload->label);
    add_figure(table, axis, figure, workload->failed ? "failed" : NULL);
    TABLE_ADD(table, workload->failed ? "-" : proof_status_names[workload->proof.status]);
    if (figure->pairs && workload->replicates) {
        add_scope(table, &findings_primary(workload, side)->scope);
    } else if (figure->pairs) {
        const struct interval *link = &workload->sides[side].default_link.interval;
        table_add(table, "%zu", figure->pairs);
        if (workload->record->single_layout &&
            !(figure->estimate.systematic_sd > 0 && !isnan(link->low_pct)))
            table_add(table, "single layout");
        else if (!isnan(link->low_pct))
            table_add(table, "%+.1f +/-%.1f%s", link->change_pct,
                      (link->high_pct - link->low_pct) / 2,
                      workload->record->single_layout ? ", single layout" : "");
        else if (!isnan(link->change_pct))
            table_add(table, "%+.1f", link->change_pct);
    }
    table_end_row(table);
}

static void add_mean(struct table *table, const struct axis *axis, const struct mean *mean,
                     const char *name, bool pooled)
{
    /* The mean of one part would only repeat the line above. */
    if (mean->parts < 2)
        return;
    table_add(table, "%s geomean%s", name, mean->left_out ? " (partial)" : "");
    add_figure(table, axis, &mean->figure, NULL);
    TABLE_ADD(table, proof_status_names[mean->proven ? PROOF_PROVEN : PROOF_UNPROVEN]);
    if (pooled && mean->scope.replicates)
        add_scope(table, &mean->scope);
    table_end_row(table);
}

static bool has_default_link(const struct findings *findings, size_t side)
{
    bool any = false;
    for (size_t t = 0; t < findings->target_count; t++)
        for (size_t w = 0; w < findings->targets[t].workload_count; w++) {
            const struct workload_findings *workload = &findings->targets[t].workloads[w];
            any |= workload->record->single_layout || workload->sides[side].default_link.pairs;
        }
    return any;
}

static void fill_table(struct table *table, const struct findings *findings, size_t side,
                       const struct axis *axis)
{
    bool pooled = findings->replicates;
    TABLE_ADD(table, "workload", pooled ? "mean" : "change", "95% interval");
    add_plot(table, axis, NULL);
    TABLE_ADD(table, "verdict", "proof");
    if (pooled)
        TABLE_ADD(table, "studies", "elsewhere");
    else
        TABLE_ADD(table, method_of(&findings->study->plan)->paired ? "pairs" : "runs",
                  has_default_link(findings, side) ? "default link" : "");
    for (size_t t = 0; t < findings->target_count; t++) {
        const struct target_findings *target = &findings->targets[t];
        for (size_t w = 0; w < target->workload_count; w++)
            add_workload(table, axis, &target->workloads[w], side);
        add_mean(table, axis, &target->means[side], target->label, pooled);
    }
    for (size_t i = 0; i < findings->overall_count; i++) {
        AUTO_FREE char *name = findings_name(findings, "suite", findings->overalls[i].arch);
        add_mean(table, axis, &findings->overalls[i].means[side], name, pooled);
    }
}

static void add_heading(struct sections *sections, const struct findings *findings, size_t side,
                        bool has_plot)
{
    AUTO(strlist) metrics = {0};
    for (size_t w = 0; w < findings->workload_count; w++) {
        const struct comparison *primary = findings_primary(&findings->workloads[w], side);
        if (primary->figure.pairs)
            strlist_add_unique(&metrics, primary->metric);
    }
    AUTO_FREE char *names = strlist_join(&metrics, " or ");
    sections_say(sections, "%s against %s%s%s. Positive is worse; %s %g%% margin.%s",
                 findings_label(findings, side), findings_label(findings, 0),
                 metrics.count ? ", by " : "", names,
                 has_plot ? "':' marks the" : "negligible is within the", findings->margin_pct,
                 findings->replicates ? pooled_legend : "");
}

static void add_processors(struct sections *sections, const struct findings *findings, size_t side)
{
    AUTO(processor_table) all = {"workload", .names = findings_processors(findings)};
    for (size_t t = 0; t < findings->target_count; t++) {
        const struct target_findings *target = &findings->targets[t];
        for (size_t w = 0; w < target->workload_count; w++)
            processor_table_add_row(&all, xstrdup(target->workloads[w].label),
                                    &findings_primary(&target->workloads[w], side)->scope);
        if (target->means[side].parts > 1)
            processor_table_add_row(&all, xasprintf("%s geomean", target->label),
                                    &target->means[side].scope);
    }
    for (size_t i = 0; i < findings->overall_count; i++)
        if (findings->overalls[i].means[side].parts > 1)
            processor_table_add_row(
                &all, findings_name(findings, "suite geomean", findings->overalls[i].arch),
                &findings->overalls[i].means[side].scope);
    sections_caption(sections, "Each processor's, with its 95%% interval:");
    processor_table_show(sections, &all, true, SIZE_MAX);
}

static void add_side(struct sections *sections, const struct findings *findings, size_t side,
                     size_t width)
{
    /* The plot gets the room that a table without it leaves. */
    struct axis axis = axis_for(findings, side);
    AUTO(table) plotless = {.alignment = "lrrlllrr"};
    fill_table(&plotless, findings, side, &axis);
    size_t used = table_width(&plotless) + 2;
    if (width >= FULL_WIDTH || width >= used + MIN_PLOT)
        axis.width = (size_t)fmin(fmax((double)width - (double)used, MIN_PLOT), MAX_PLOT);
    add_heading(sections, findings, side, axis.width > 0);
    fill_table(sections_table(sections, plotless.alignment), findings, side, &axis);
    for (size_t i = 0; i < findings->overall_count; i++) {
        const struct mean *overall = &findings->overalls[i].means[side];
        AUTO_FREE char *text = overall->parts > 1 ? describe_overall_mean(overall, false) : NULL;
        if (text)
            sections_say(sections, "%s", text);
    }
    if (findings->replicates)
        add_processors(sections, findings, side);
}

static void add_machine(struct sections *sections, const struct study *study)
{
    const struct machine *machine = &study->machine;
    AUTO_FREE char *text = describe_machine(machine);
    sections_say(sections, "%s. Seed %" PRIu64 ".", text, study->plan.seed)->label =
        xstrdup("Machine:");
    for (size_t i = 0; i < machine->condition_count; i++) {
        const struct condition *condition = &machine->conditions[i];
        if (condition->remedy)
            sections_item(sections, "%s: %s", condition->name, condition->value)->depth = 1;
    }
}

static void add_phases(struct sections *sections, const struct phases *phases)
{
    AUTO(strlist) parts = {0};
    for (size_t i = 0; i < PHASES; i++)
        strlist_take(&parts, xasprintf("%s %.1f", phase_names[i], phases->seconds[i]));
    AUTO_FREE char *list = strlist_join(&parts, ", ");
    sections_say(sections, "%.1f s in all: %s.", phases_total(phases), list)->label =
        xstrdup("Time:");
}

static void add_source(struct strbuf *out, const struct source_record *source)
{
    strbuf_printf(out, ": %s %s%s%s, sha256 %.16s...", text_or_unknown(source->kind),
                  text_or_unknown(source->location), source->version ? " " : "",
                  source->version ? source->version : "", text_or_unknown(source->sha256));
}

static void add_target(struct sections *sections, const struct target_record *target)
{
    add_source(&sections_say(sections, "%s", target->name)->text, &target->source);
    size_t first_item = sections->count;
    AUTO_FREE char *machine = describe_machine(&target->machine);
    if (target->merged)
        sections_item(sections, "measured on %s", machine);
    AUTO_FREE char *root = target->root ? describe_root(target->root) : NULL;
    if (root)
        sections_item(sections, "%s", root);
    if (target->without_namespaces)
        sections_item(sections, "run on the system itself, in a sandbox without user namespaces");
    for (size_t i = 0; i < target->use_count; i++)
        add_source(&sections_item(sections, "uses %s", target->uses[i].name)->text,
                   &target->uses[i].source);
    for (size_t i = 0; i < target->build_count; i++) {
        AUTO_FREE char *build = describe_build(&target->builds[i]);
        sections_item(sections, "%s", build);
    }
    for (size_t i = first_item; i < sections->count; i++)
        sections->items[i]->depth = 1;
}

/* Says how a workload of one study was measured, and what its figure allows for. */
static void add_method(struct strbuf *out, const struct workload_findings *workload, size_t side)
{
    const struct workload_record *record = workload->record;
    const struct side_findings *own = &workload->sides[side];
    AUTO_FREE char *reason = sentence_of(record->schedule_reason);
    AUTO_FREE char *lanes = sentence_of(record->lanes_reason);
    if (record->unpaired)
        strbuf_puts(out, "unpaired.");
    else
        strbuf_printf(out, "%s on CPU %s (%s).", schedule_names[record->schedule],
                      text_or_unknown(record->cpus), text_or_unknown(reason));
    size_t longer = 0, whole = 0;
    for (size_t i = 0; i < record->series.count; i++) {
        const struct pair *pair = &record->series.pairs[i];
        longer += pair->has_own_turn;
        whole += pair->has_own_turn && !pair->turn_us;
    }
    if (longer)
        strbuf_printf(
            out,
            " The host was quiet enough for longer turns in %zu pairs, %zu of them whole runs.",
            longer, whole);
    if (record->lanes > 1)
        strbuf_printf(out, " In %" PRIu64 " lanes (%s).", record->lanes, text_or_unknown(lanes));
    if (fabs(own->unadjusted.interval.low_pct - own->metrics[0].figure.interval.low_pct) > 0)
        strbuf_printf(out, " Without allowing for where its hot functions fell: %s.",
                      format_interval(own->unadjusted.interval).text);
    if (!isnan(own->spread.layout_sd))
        strbuf_printf(out, " A pair's sd: %.2f points from layouts, %.2f from runs.",
                      100 * own->spread.layout_sd, 100 * own->spread.run_sd);
    if (own->host.varied)
        strbuf_printf(out, " On a quiet host %+.2f%%, and on one %.0f%% slower %+.2f%%.",
                      own->host.quiet.interval.change_pct, own->host.slowdown_pct,
                      own->host.busy.interval.change_pct);
    if (!isnan(workload->rebuilt_pct))
        strbuf_printf(out, " %.0f%% of its CPU time is in rebuilt code.", workload->rebuilt_pct);
}

static void add_workload_details(struct sections *sections, const struct workload_findings *pooled,
                                 size_t side, const struct plan *plan)
{
    const struct workload_findings *workload = replicates_representative(pooled);
    if (findings_primary(workload, side)->figure.pairs) {
        sections_say(sections, "%s%s%s: ", pooled->label, pooled->replicates ? ", in " : "",
                     pooled->replicates ? pooled->replicates->representative.sitting->name : "");
        add_method(&sections_last(sections)->text, workload, side);
        metrics_show(sections, workload, side, plan);
    }
    proof_show(sections, workload->record, plan);
}

/* What --details adds: the machine or the studies, sources, builds and every metric. */
static void add_details(struct sections *sections, const struct findings *findings)
{
    if (findings->replicates)
        studies_show(sections, findings->replicates);
    else if (findings->study->machine.id)
        add_machine(sections, findings->study);
    if (findings->phases.known)
        add_phases(sections, &findings->phases);
    for (size_t side = 1; side < findings->side_count; side++)
        for (size_t t = 0; t < findings->target_count; t++) {
            const struct target_findings *target = &findings->targets[t];
            if (target->record->source.kind && (side == 1 || findings->target_count > 1))
                add_target(sections, target->record);
            for (size_t w = 0; w < target->workload_count; w++)
                add_workload_details(sections, &target->workloads[w], side, &findings->study->plan);
        }
}

void report_text(struct strbuf *out, const struct findings *findings,
                 const struct report_options *options)
{
    AUTO(sections) sections = {0};
    AUTO_FREE char *warning = sentence_of(findings->warning);
    if (warning)
        sections_bold(&sections, "%s", warning);
    for (size_t side = 1; findings->workload_count && side < findings->side_count; side++)
        add_side(&sections, findings, side, options->width);
    if (factorial_rows(findings))
        factorial_show(&sections, findings);
    AUTO(strlist) notes = notes_as_sentences(findings);
    sections_list(&sections, &notes);
    studies_show_apart(&sections, findings, options->details ? SIZE_MAX : APART_SCREENFUL);
    if (options->details)
        add_details(&sections, findings);
    sections_text(out, &sections, options->width);
    if (options->details)
        profiles_text(out, findings, &(struct strlist){0}, options->width);
}
