/* Tidy CSV: one row for each comparison, or for each value of each run. */
#include <math.h>

#include "analysis/base/text.h"
#include "analysis/findings/doubts.h"
#include "analysis/render/csv_cells.h"
#include "analysis/report/report.h"
#include "analysis/report/studies.h"

/* The row of a comparison, or with @processor that of its figure there. */
static void add_row(struct strbuf *out, const struct findings *findings,
                    const struct workload_findings *workload, size_t side,
                    const struct comparison *row, const struct processor_figure *processor)
{
    const struct workload_record *record = workload->record;
    struct figure figure =
        processor ? figure_of(&processor->estimate, findings->margin_pct) : row->figure;
    doubts_apply(&figure, workload->sides[side].withheld);
    const char *const texts[] = {workload->target->name,
                                 record->name,
                                 findings_label(findings, 0),
                                 findings_label(findings, side),
                                 row->metric,
                                 row == findings_primary(workload, side) ? "true" : "false",
                                 verdict_names[figure.verdict],
                                 proof_status_names[workload->proof.status],
                                 schedule_names[record->schedule]};
    const double numbers[] = {(double)figure.pairs,
                              record->single_layout ? 1 : (double)figure.units,
                              figure.interval.change_pct,
                              figure.interval.low_pct,
                              figure.interval.high_pct,
                              processor ? NAN : row->baseline_median,
                              processor ? NAN : row->variant_median};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        csv_text(out, texts[i]);
    csv_numbers(out, numbers, COUNT_OF(numbers));
    if (findings->replicates) {
        const struct interval elsewhere = processor ? NO_INTERVAL : row->scope.elsewhere;
        const double more[] = {(double)(processor ? processor->replicates : row->scope.replicates),
                               elsewhere.low_pct, elsewhere.high_pct};
        csv_text(out, workload->arch);
        csv_text(out, processor ? processor->processor : "mean");
        csv_numbers(out, more, COUNT_OF(more));
    }
    csv_end_row(out);
}

static void add_comparison(struct strbuf *out, const struct findings *findings,
                           const struct workload_findings *workload, size_t side, size_t metric)
{
    const struct comparison *row = &workload->sides[side].metrics[metric];
    add_row(out, findings, workload, side, row, NULL);
    for (size_t i = 0;
         findings->replicates && row->scope.replicates && i < row->scope.processor_count; i++)
        add_row(out, findings, workload, side, row, &row->scope.processors[i]);
}

void report_csv(struct strbuf *out, const struct findings *findings,
                const struct report_options *options)
{
    (void)options;
    strbuf_puts(out, "target,workload,baseline,variant,metric,primary,verdict,proof,schedule,n,"
                     "layouts,change_pct,low_pct,high_pct,baseline_median,variant_median");
    strbuf_puts(out, findings->replicates
                         ? ",arch,processor,replicates,elsewhere_low_pct,elsewhere_high_pct\n"
                         : "\n");
    for (size_t side = 1; side < findings->side_count; side++)
        for (size_t w = 0; w < findings->workload_count; w++)
            for (size_t i = 0; i < findings->workloads[w].sides[side].metric_count; i++)
                add_comparison(out, findings, &findings->workloads[w], side, i);
}

static void add_samples(struct strbuf *out, const struct replicate *result)
{
    const struct workload_record *workload = result->workload->record;
    const struct series *series = &workload->series;
    for (size_t run = 0; run < series->count * series->sides; run++) {
        size_t pair = run / series->sides, position = run % series->sides,
               side = series->pairs[pair].order[position];
        for (size_t i = 0; i < series->column_count; i++) {
            const double numbers[] = {(double)side, (double)pair, series->pairs[pair].layout,
                                      (double)position,
                                      series->columns[i].values[pair * series->sides + side]};
            if (isnan(numbers[4]))
                continue;
            csv_text(out, result->target->record->name);
            csv_text(out, workload->name);
            csv_text(out, findings_label(&result->sitting->findings, side));
            csv_text(out, series->columns[i].metric);
            csv_numbers(out, numbers, COUNT_OF(numbers));
            if (result->sitting->name) {
                csv_text(out, result->sitting->name);
                csv_text(out, result->target->processor);
            }
            csv_end_row(out);
        }
    }
}

void report_samples(struct strbuf *out, const struct findings *findings,
                    const struct report_options *options)
{
    (void)options;
    strbuf_printf(out, "target,workload,variant,metric,side,round,layout,position,value%s\n",
                  findings->replicates ? ",study,processor" : "");
    studies_write_each(out, findings, add_samples);
}
