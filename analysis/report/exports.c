/* The formats that other tools read: CSV, Bencher's JSON, and Go's benchmark text. */
#include <string.h>

#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/decide/remedies.h"
#include "analysis/findings/caveats.h"
#include "analysis/pooled/replicates.h"
#include "analysis/render/csv.h"
#include "analysis/report/report.h"

/* Calls @write for each workload of each study, whose samples must be loaded. A study that is not
 * one of several has no name. */
static void write_each_result(struct strbuf *out, const struct findings *findings,
                              const struct drain *drain,
                              void (*write)(struct strbuf *out, const struct replicate *result))
{
    const struct sitting lone = {.findings = *findings};
    const struct replicates *replicates = findings->replicates;
    for (size_t i = 0; i < (replicates ? replicates->sitting_count : 1); i++) {
        const struct sitting *sitting = replicates ? &replicates->sittings[i] : &lone;
        for (size_t t = 0; t < sitting->findings.target_count; t++) {
            const struct target_findings *target = &sitting->findings.targets[t];
            for (size_t w = 0; !(replicates && sitting->copied[t]) && w < target->workload_count;
                 w++) {
                write(out, &(struct replicate){.sitting = sitting,
                                               .target = target,
                                               .workload = &target->workloads[w]});
                strbuf_drain(out, drain);
            }
        }
    }
}

/* Ends a row with its package's decision, or with that on @processor. Only one side has any. */
static void add_csv_decision(struct strbuf *out, const struct decisions *decisions,
                             const struct workload_findings *workload, size_t side,
                             const struct processor_figure *processor)
{
    const struct decision *decision = &decisions->items[workload->target_place];
    if (processor)
        decision = decision_on(decision, processor->processor);
    if (decision && side == decisions->side)
        CSV_TEXTS(out, decision_names[decision->kind], remedy_reason_code(decision, decisions));
    else
        CSV_TEXTS(out, "", "");
    csv_end_row(out);
}

/* The row of a comparison, or with @processor that of its figure there. */
static void add_csv_row(struct strbuf *out, const struct decisions *decisions,
                        const struct workload_findings *workload, size_t side,
                        const struct comparison *row, const struct processor_figure *processor)
{
    const struct findings *findings = decisions->findings;
    const struct workload_record *record = workload->record;
    struct figure figure =
        processor ? figure_of(&processor->estimate, findings->margin_pct) : row->figure;
    figure_withhold(&figure, workload->sides[side].withheld);
    CSV_TEXTS(out, workload->target->name, record->name, findings_label(findings, 0),
              findings_label(findings, side), row->metric,
              row == findings_primary(workload, side) ? "true" : "false",
              verdict_names[figure.verdict], proof_status_names[workload->proof.status],
              schedule_names[record->schedule]);
    CSV_NUMBERS(out, (double)figure.pairs, record->single_layout ? 1 : (double)figure.units,
                figure.interval.change_pct, figure.interval.low_pct, figure.interval.high_pct,
                processor ? NAN : row->baseline_median, processor ? NAN : row->variant_median);
    if (findings->replicates) {
        const struct interval range = processor ? NO_INTERVAL : row->scope.prediction;
        CSV_TEXTS(out, workload->arch, processor ? processor->processor : "mean");
        CSV_NUMBERS(out, (double)(processor ? processor->replicates : row->scope.replicates),
                    range.low_pct, range.high_pct);
    }
    add_csv_decision(out, decisions, workload, side, processor);
}

static void add_comparison(struct strbuf *out, const struct decisions *decisions,
                           const struct workload_findings *workload, size_t side, size_t metric)
{
    const struct comparison *row = &workload->sides[side].metrics[metric];
    add_csv_row(out, decisions, workload, side, row, NULL);
    for (size_t i = 0;
         decisions->findings->replicates && row->scope.replicates && i < row->scope.processor_count;
         i++)
        add_csv_row(out, decisions, workload, side, row, &row->scope.processors[i]);
}

void report_csv(struct strbuf *out, const struct findings *findings,
                const struct report_options *options)
{
    AUTO(decisions) decisions = decisions_of(findings, options->policy);
    strbuf_puts(out, "target,workload,baseline,variant,metric,primary,verdict,proof,schedule,n,"
                     "layouts,change_pct,low_pct,high_pct,baseline_median,variant_median");
    strbuf_puts(out, findings->replicates
                         ? ",arch,processor,replicates,elsewhere_low_pct,elsewhere_high_pct"
                         : "");
    strbuf_puts(out, ",decision,reason_code\n");
    for (size_t side = 1; side < findings->side_count; side++)
        for (size_t w = 0; w < findings->workload_count; w++)
            for (size_t i = 0; i < findings->workloads[w].sides[side].metric_count; i++)
                add_comparison(out, &decisions, &findings->workloads[w], side, i);
}

static void add_samples(struct strbuf *out, const struct replicate *result)
{
    const struct workload_record *workload = result->workload->record;
    const struct series *series = &workload->series;
    for (size_t run = 0; run < series->count * series->sides; run++) {
        size_t pair = run / series->sides, position = run % series->sides,
               side = series->pairs[pair].order[position];
        for (size_t i = 0; i < series->column_count; i++) {
            double value = series->columns[i].values[pair * series->sides + side];
            if (isnan(value))
                continue;
            CSV_TEXTS(out, result->target->record->name, workload->name,
                      findings_label(&result->sitting->findings, side), series->columns[i].metric);
            CSV_NUMBERS(out, (double)side, (double)pair, series->pairs[pair].layout,
                        (double)position, value);
            if (result->sitting->name)
                CSV_TEXTS(out, result->sitting->name, result->target->processor);
            csv_end_row(out);
        }
    }
}

void report_samples(struct strbuf *out, const struct findings *findings,
                    const struct report_options *options)
{
    strbuf_printf(out, "target,workload,variant,metric,side,round,layout,position,value%s\n",
                  findings->replicates ? ",study,processor" : "");
    write_each_result(out, findings, options->drain, add_samples);
}

static json *measure_json(const struct interval *interval)
{
    json *measures = json_object(), *overhead = json_set(measures, "overhead", json_object());
    json_set(overhead, "value", json_number(interval->change_pct));
    if (isfinite(interval->high_pct)) {
        json_set(overhead, "lower_value", json_number(interval->low_pct));
        json_set(overhead, "upper_value", json_number(interval->high_pct));
    }
    return measures;
}

void report_bencher(struct strbuf *out, const struct findings *findings,
                    const struct report_options *options)
{
    (void)options;
    AUTO_JSON json *root = json_object();
    AUTO(index) taken = {0};
    for (size_t side = 1; side < findings->side_count; side++)
        for (size_t w = 0; w < findings->workload_count; w++) {
            const struct workload_findings *workload = &findings->workloads[w];
            const struct interval *interval = &findings_primary(workload, side)->figure.interval;
            if (!isfinite(interval->change_pct))
                continue;
            AUTO_FREE char *name =
                xasprintf("%s/%s", workload->label, findings_label(findings, side));
            if (index_set(&taken, name, side) != NOT_INDEXED)
                string_replace(&name, xasprintf("%s-%zu", name, side));
            json_set(root, name, measure_json(interval));
        }
    json_render(out, root);
}

/* Fields of that format end at white space, and names are cut at '/' and '='. */
static void add_go_word(struct strbuf *out, const char *prefix, const char *word)
{
    AUTO_FREE char *printable = text_printable(word);
    strbuf_puts(out, prefix);
    for (const char *c = printable; *c; c++)
        strbuf_add(out, strchr(" \t\n/=", *c) ? "_" : c, 1);
}

static void add_go_value(struct strbuf *out, const struct workload_record *workload,
                         const char *metric, double value)
{
    static const char *const units[][2] = {
        {"cpu_time", "cpu-ns"},    {"wall_time", "wall-ns"}, {"task_clock", "task-ns"},
        {"instructions", "insns"}, {"max_rss", "rss-KiB"},   {"context_switches", "switches"},
        {"page_faults", "faults"}};
    const struct reported_metric *reported = workload_reported(workload, metric);
    bool is_time = reported ? text_equal(reported->unit, "ns") : text_ends_with(metric, "_time");
    const char *unit = metric;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        unit = text_equal(metric, units[i][0]) ? units[i][1] : unit;
    AUTO_FREE char *dashed =
        text_replace(is_time && text_equal(metric, workload->primary) ? "ns" : unit, "_", "-");
    strbuf_printf(out, "\t%.15g", value);
    add_go_word(out, " ", dashed);
    strbuf_puts(out, reported && !is_time ? "" : "/op");
}

static void add_go_lines(struct strbuf *out, const struct replicate *result)
{
    const struct workload_record *workload = result->workload->record;
    const struct series *series = &workload->series;
    if (result->workload->left_out)
        return;
    /* benchstat keeps results apart by such lines. */
    if (result->sitting->name) {
        add_go_word(out, "cpu: ", result->target->processor);
        add_go_word(out, "\nstudy: ", result->sitting->name);
        strbuf_putc(out, '\n');
    }
    for (size_t run = (workload->single_layout ? 0 : series_count(series, false)) * series->sides;
         run < series->count * series->sides; run++) {
        AUTO(strbuf) values = {0};
        for (size_t i = 0; i < series->column_count; i++)
            if (!isnan(series->columns[i].values[run]))
                add_go_value(&values, workload, series->columns[i].metric,
                             series->columns[i].values[run]);
        if (!values.length)
            continue;
        add_go_word(out, "BenchmarkFpab/", result->target->record->name);
        add_go_word(out, "/", workload->name);
        add_go_word(out,
                    "/variant=", findings_label(&result->sitting->findings, run % series->sides));
        /* Without a count of threads, a name that ends in digits would lose them. */
        strbuf_printf(out, "-1\t1%s\n", values.data);
    }
}

void report_go(struct strbuf *out, const struct findings *findings,
               const struct report_options *options)
{
    strbuf_puts(out, "goos: linux\n");
    write_each_result(out, findings, options->drain, add_go_lines);
}
