#include "harness/pair/reported.h"

#include <math.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/import/extract.h"
#include "analysis/import/readers.h"
#include "analysis/stats/numeric.h"

enum { MAX_FILE_MIB = 64 };

struct collector {
    struct outcome *outcome;
    struct workload_record *record;
    bool first_run;
    size_t count;
};

static bool add(struct collector *collector, const char *name, double value, const char *unit,
                bool higher_is_better, struct error *err)
{
    struct workload_record *record = collector->record;
    if (!(value > 0) || isinf(value))
        return error_set(err, "'%s' is %g, and a ratio needs a positive number", name, value);
    if (++collector->count > MAX_METRICS / 2)
        return error_set(err, "it holds more than %d benchmarks (run fewer in one workload)",
                         MAX_METRICS / 2 - 1);
    if (collector->first_run)
        *ARRAY_PUSH(record->reported, record->reported_count) =
            (struct reported_metric){xstrdup(name), xstrdup(unit), higher_is_better};
    if (!workload_reported(record, name))
        return error_set(err, "'%s' was not in the first run", name);
    *ARRAY_PUSH(collector->outcome->readings, collector->outcome->reading_count) =
        (struct reading){xstrdup(name), value, NULL};
    return true;
}

static bool add_benchmarks(struct collector *collector, const struct self_report *report,
                           const char *text, struct error *err)
{
    AUTO(benchmarks) benchmarks = {0};
    if (!readers_parse(&benchmarks, report->format, text, err))
        return false;
    benchmarks_label((struct benchmarks *const[]){&benchmarks}, 1);
    double log_sum = 0;
    for (size_t i = 0; i < benchmarks.count; i++) {
        const struct benchmark *benchmark = &benchmarks.items[i];
        double time_ns = numeric_median(benchmark->values.items, benchmark->values.count);
        AUTO_FREE char *valid = text_valid_utf8(benchmark->label);
        AUTO_FREE char *name = xasprintf("%s/%s", report->name, valid);
        if (benchmarks.count > 1 && !add(collector, name, time_ns, "ns", false, err))
            return false;
        log_sum += log(time_ns);
    }
    return add(collector, report->name, exp(log_sum / (double)benchmarks.count), "ns", false, err);
}

static bool add_all(struct collector *collector, const struct self_report *report, const char *text,
                    struct error *err)
{
    if (report->format)
        return add_benchmarks(collector, report, text, err);
    double number;
    return (report->regex ? extract_by_regex(&number, report->regex, text, err)
                          : extract_by_path(&number, report->json, text, err)) &&
           add(collector, report->name, number, report->unit, report->better == BETTER_HIGHER, err);
}

bool reported_collect(struct outcome *outcome, struct workload_record *record,
                      const struct self_report *report, const char *dir, struct error *err)
{
    AUTO(strbuf) text = {0};
    AUTO_FREE char *path = report->file ? path_join(dir, report->file) : NULL;
    if (path && !file_read_limited(path, MAX_FILE_MIB, &text, err))
        return false;
    /* Or a run that wrote nothing would repeat the last one's result. */
    if (path)
        unlink(path);
    else if (outcome->output)
        strbuf_puts(&text, outcome->output);
    struct collector collector = {outcome, record, record->reported_count == 0, 0};
    if (add_all(&collector, report, strbuf_text(&text), err))
        return collector.count == record->reported_count ||
               error_set(err, "a benchmark of the first run is missing");
    AUTO_FREE char *tail = text_tail(strbuf_text(&text), 5);
    return error_set(err, "%s%s", err->text, tail);
}
