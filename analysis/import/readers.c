#include "analysis/import/readers.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/json.h"
#include "analysis/base/quantity.h"
#include "analysis/base/text.h"
#include "analysis/import/perf_stat.h"

enum { MAX_BENCHMARKS = 5000, MAX_RUNS = 1000000 };

struct benchmark *benchmarks_find(const struct benchmarks *benchmarks, const char *name,
                                  const char *metric)
{
    for (size_t i = benchmarks->count; i-- > 0;)
        if (text_equal(benchmarks->items[i].name, name) &&
            text_equal(benchmarks->items[i].metric, metric))
            return &benchmarks->items[i];
    return NULL;
}

void benchmarks_add(struct benchmarks *benchmarks, const char *name, const char *metric,
                    double value)
{
    struct benchmark *benchmark = benchmarks_find(benchmarks, name, metric);
    if (++benchmarks->runs > MAX_RUNS || (!benchmark && benchmarks->count > MAX_BENCHMARKS))
        return;
    if (!benchmark) {
        benchmark = ARRAY_PUSH(benchmarks->items, benchmarks->count);
        *benchmark = (struct benchmark){.name = xstrdup(name), .metric = xstrdup(metric)};
    }
    *ARRAY_PUSH(benchmark->values, benchmark->count) = value;
}

static bool check_count(const struct benchmarks *benchmarks, struct error *err)
{
    if (benchmarks->runs > MAX_RUNS)
        return error_set(err, "it holds more than %d values, and must be split", MAX_RUNS);
    return benchmarks->count <= MAX_BENCHMARKS ||
           error_set(err, "it holds more than %d benchmarks, and must be split", MAX_BENCHMARKS);
}

static bool add_time(struct benchmarks *benchmarks, const char *name, double time_ns,
                     struct error *err)
{
    if (!name || !(time_ns > 0) || isinf(time_ns))
        return error_set(err, "'%s' has no name or no positive time", name ? name : "a benchmark");
    benchmarks_add(benchmarks, name, "wall_time", time_ns);
    return check_count(benchmarks, err);
}

static bool read_gbench(struct benchmarks *benchmarks, const char *text, struct error *err)
{
    static const char *const units[] = {"ns", "us", "ms", "s", NULL};
    AUTO_JSON json *root = NULL;
    if (!json_parse_lenient(text, &root, err))
        return error_set(err, "%s (pass --benchmark_format=json)", err->text);
    JSON_EACH (row, json_get(root, "benchmarks")) {
        const json *run_name = json_get(row, "run_name");
        const char *name = json_as_string(run_name ? run_name : json_get(row, "name"));
        if (text_equal(json_as_string(json_get(row, "run_type")), "aggregate") ||
            json_is_true(json_get(row, "skipped")))
            continue;
        if (json_is_true(json_get(row, "error_occurred")))
            return error_set(err, "'%s' reports an error", name ? name : "a benchmark");
        int unit = text_index(json_as_string(json_get(row, "time_unit")), units);
        if (!add_time(benchmarks, name,
                      unit < 0 ? NAN : json_as_number(json_get(row, "real_time")) * pow(1000, unit),
                      err))
            return false;
    }
    return true;
}

/* What all of a file's benchmarks share is moved to the top level. */
static const char *pyperf_metadata(const json *root, const json *benchmark, const char *key)
{
    const json *own = json_get(json_get(benchmark, "metadata"), key);
    return json_as_string(own ? own : json_get(json_get(root, "metadata"), key));
}

static bool read_pyperf(struct benchmarks *benchmarks, const char *text, struct error *err)
{
    AUTO_JSON json *root = NULL;
    if (!json_parse_lenient(text, &root, err))
        return false;
    JSON_EACH (benchmark, json_get(root, "benchmarks")) {
        const char *unit = pyperf_metadata(root, benchmark, "unit");
        if (unit && !text_equal(unit, "second"))
            return error_set(err, "its values are in '%s', and not times", unit);
        /* A run is a process, and so one sample. Calibration runs have no values. */
        JSON_EACH (run, json_get(benchmark, "runs")) {
            double sum = 0, count = 0;
            JSON_EACH (value, json_get(run, "values")) {
                sum += json_as_number(value);
                count++;
            }
            if (count > 0 && !add_time(benchmarks, pyperf_metadata(root, benchmark, "name"),
                                       1e9 * sum / count, err))
                return false;
        }
    }
    return true;
}

/* "BenchmarkName-8  ITERATIONS  VALUE UNIT [VALUE UNIT...]", among other lines. */
static bool read_go(struct benchmarks *benchmarks, const char *text, struct error *err)
{
    while (*text) {
        AUTO_FREE char *line = text_next_line(&text);
        if (!line || !text_starts_with(line, "Benchmark"))
            continue;
        AUTO(strlist) words = {0};
        strlist_split(&words, line, " \t");
        const char *name = words.items[0] + strlen("Benchmark");
        for (size_t unit = 3; *name && !islower((unsigned char)*name) && unit < words.count;
             unit += 2)
            if (text_equal(words.items[unit], "ns/op") &&
                !add_time(benchmarks, name, quantity_number(words.items[unit - 1]), err))
                return false;
    }
    return true;
}

static bool read_hyperfine(struct benchmarks *benchmarks, const char *text, struct error *err)
{
    AUTO_JSON json *root = NULL;
    if (!json_parse(text, &root, err))
        return false;
    JSON_EACH (result, json_get(root, "results")) {
        const char *command = json_as_string(json_get(result, "command"));
        AUTO_FREE char *name = command && benchmarks_find(benchmarks, command, "wall_time")
                                   ? xasprintf("%s #%zu", command, benchmarks->count + 1)
                                   : xstrdup(command);
        JSON_EACH (code, json_get(result, "exit_codes"))
            if (!json_as_string(code) && json_as_number(code) != 0)
                return error_set(err, "'%s' failed in some runs, so its times mean nothing",
                                 name ? name : "a command");
        JSON_EACH (time, json_get(result, "times"))
            if (!add_time(benchmarks, name, 1e9 * json_as_number(time), err))
                return false;
    }
    return true;
}

const char *const reader_names[] = {"gbench", "pyperf", "go", NULL};

const char *readers_detect(const char *text)
{
    if (text[strspn(text, " \t\r\n")] == '{' && !strstr(text, "\"counter-value\""))
        return !strstr(text, "\"benchmarks\"") ? "hyperfine"
               : strstr(text, "\"runs\"")      ? "pyperf"
                                               : "gbench";
    return strstr(text, "ns/op") ? "go" : "perf";
}

bool readers_parse(struct benchmarks *benchmarks, const char *format, const char *text,
                   struct error *err)
{
    static const struct {
        const char *name;
        bool (*read)(struct benchmarks *, const char *, struct error *);
    } readers[] = {{"gbench", read_gbench},
                   {"pyperf", read_pyperf},
                   {"go", read_go},
                   {"hyperfine", read_hyperfine},
                   {"perf", perf_stat_read}};
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (text_equal(readers[i].name, format) && !readers[i].read(benchmarks, text, err))
            return false;
    return benchmarks->count ? check_count(benchmarks, err)
                             : error_set(err, "it holds no result in the '%s' format", format);
}

void benchmarks_release(struct benchmarks *benchmarks)
{
    for (size_t i = 0; i < benchmarks->count; i++) {
        free(benchmarks->items[i].name);
        free(benchmarks->items[i].metric);
        free(benchmarks->items[i].values);
    }
    free(benchmarks->items);
    *benchmarks = (struct benchmarks){0};
}
