/* Tidy CSV: one row for each comparison, or for each value of each run. */
#include <math.h>
#include <string.h>

#include "analysis/base/text.h"
#include "analysis/report/report.h"

/* A spreadsheet would run a cell that starts like a formula. */
static void add_text(struct strbuf *out, const char *text)
{
    AUTO_FREE char *printable = text_printable(text ? text : "");
    AUTO_FREE char *doubled = text_replace(printable, "\"", "\"\"");
    char first = doubled[strspn(doubled, " \t\n")];
    const char *guard = first && strchr("=+-@", first) ? "'" : "",
               *quote = strpbrk(doubled, ",;\"\n\t") ? "\"" : "";
    strbuf_printf(out, "%s%s%s%s,", quote, guard, doubled, quote);
}

static void add_numbers(struct strbuf *out, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        strbuf_printf(out, isfinite(numbers[i]) ? "%.15g," : ",", numbers[i]);
    out->data[out->length - 1] = '\n';
}

void report_csv(struct strbuf *out, const struct findings *findings,
                const struct report_options *options)
{
    (void)options;
    char *const *variants = findings->study->plan.variants.items;
    strbuf_puts(out, "target,workload,baseline,variant,metric,primary,verdict,proof,schedule,n,"
                     "layouts,change_pct,low_pct,high_pct,baseline_median,variant_median\n");
    for (size_t i = 0; i < findings->comparison_count; i++) {
        const struct comparison *row = &findings->comparisons[i];
        const struct figure *figure = &row->figure;
        const char *const texts[] = {row->target->name,
                                     row->workload->name,
                                     variants[0],
                                     variants[row->side],
                                     row->metric,
                                     row->primary ? "true" : "false",
                                     verdict_names[figure->verdict],
                                     proof_status_names[row->workload->proof],
                                     schedule_names[row->workload->schedule]};
        const double numbers[] = {
            (double)figure->pairs,       row->workload->single_layout ? 1 : (double)figure->units,
            figure->interval.change_pct, figure->interval.low_pct,
            figure->interval.high_pct,   row->baseline_median,
            row->variant_median};
        for (size_t j = 0; j < COUNT_OF(texts); j++)
            add_text(out, texts[j]);
        add_numbers(out, numbers, COUNT_OF(numbers));
    }
}

static void add_samples(struct strbuf *out, const struct plan *plan, const char *target,
                        const struct workload_record *workload)
{
    const struct series *series = &workload->series;
    for (size_t run = 0; run < series->count * series->sides; run++) {
        size_t round = run / series->sides, position = run % series->sides,
               side = series->rounds[round].order[position];
        for (size_t i = 0; i < series->column_count; i++) {
            const double numbers[] = {(double)side, (double)round, series->rounds[round].layout,
                                      (double)position,
                                      series->columns[i].values[round * series->sides + side]};
            if (isnan(numbers[4]))
                continue;
            add_text(out, target);
            add_text(out, workload->name);
            add_text(out, plan->variants.items[side]);
            add_text(out, series->columns[i].metric);
            add_numbers(out, numbers, COUNT_OF(numbers));
        }
    }
}

void report_samples(struct strbuf *out, const struct findings *findings,
                    const struct report_options *options)
{
    (void)options;
    const struct study *study = findings->study;
    strbuf_puts(out, "target,workload,variant,metric,side,round,layout,position,value\n");
    for (size_t t = 0; t < study->target_count; t++)
        for (size_t w = 0; w < study->targets[t].workload_count; w++)
            add_samples(out, &study->plan, study->targets[t].name, &study->targets[t].workloads[w]);
}
