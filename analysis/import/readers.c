#include "analysis/import/readers.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/json.h"
#include "analysis/base/quantity.h"
#include "analysis/base/text.h"
#include "analysis/import/perf_stat.h"

enum { MAX_SETTINGS = 100, MAX_SETTINGS_BYTES = 8192 };

/* "key: value" holds until the key comes again, and "key:" ends it. */
static bool read_go_setting(struct strlist *settings, char *line, struct error *err)
{
    size_t length = strcspn(line, ": \tABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (!islower((unsigned char)*line) || line[length] != ':' || !strchr(" \t", line[length + 1]))
        return true;
    const char *value = text_chomp(line) + length + 1;
    value += strspn(value, " \t");
    AUTO_FREE char *key = xasprintf("%.*s=", (int)length, line);
    AUTO(strlist) before = *settings;
    *settings = (struct strlist){0};
    size_t bytes = strlen(line);
    for (size_t i = 0; i < before.count; i++)
        if (!text_starts_with(before.items[i], key)) {
            bytes += strlen(before.items[i]);
            strlist_add(settings, before.items[i]);
        }
    if (*value)
        strlist_take(settings, xasprintf("%s%s", key, value));
    return (settings->count <= MAX_SETTINGS && bytes <= MAX_SETTINGS_BYTES) ||
           error_set(err,
                     "more than %d configuration lines, or %d bytes of them, hold at once: remove "
                     "the 'key: value' lines that are only a log",
                     MAX_SETTINGS, MAX_SETTINGS_BYTES);
}

static double step_of(const char *number)
{
    const char *point = strchr(number, '.'), *exponent = strpbrk(number, "eE");
    return pow(10, (exponent ? quantity_number(exponent + 1) : 0) -
                       (point ? (double)strspn(point + 1, "0123456789") : 0));
}

struct go_reader {
    struct benchmarks *benchmarks;
    struct strlist settings;
    /* go test prints a benchmark's name and a tab before it runs, and the result after it. So what
     * the benchmark prints comes between. This is the name that is waiting for its result. */
    char *running;
};

static void go_reader_release(struct go_reader *state)
{
    strlist_release(&state->settings);
    free(state->running);
}

static void end_running(struct go_reader *state, const char *why)
{
    if (state->running && why)
        benchmarks_skip(state->benchmarks, state->running, why);
    string_replace(&state->running, NULL);
}

/* Where the name of a benchmark starts in @line, or NULL. What an earlier one printed without a
 * newline may stand before it. */
static const char *find_go_name(const char *line)
{
    const char *name = strstr(line, "Benchmark");
    if (!name)
        return NULL;
    bool is_first = name == line + strspn(line, " \t");
    name += strlen("Benchmark");
    size_t length = strcspn(name, " \t");
    char next = name[length + strspn(name + length, " ")];
    return length && !islower((unsigned char)*name) &&
                   (next == '\t' || (is_first && isdigit((unsigned char)next))) &&
                   !text_starts_with(line, "---")
               ? name
               : NULL;
}

/* Whether @words look like "ITERATIONS VALUE UNIT". */
static bool is_go_result(const struct strlist *words)
{
    uint64_t iterations;
    return words->count >= 3 && quantity_count(words->items[0], &iterations) &&
           !isnan(quantity_number(words->items[1])) && strchr(words->items[2], '/');
}

/* "ITERATIONS  VALUE UNIT [VALUE UNIT...]", perhaps after what the benchmark printed. */
static bool read_go_result(struct go_reader *state, const char *text, struct error *err)
{
    AUTO(strlist) words = {0};
    strlist_split(&words, text, " \t");
    for (size_t unit = 2; unit < words.count; unit++) {
        const char *value = words.items[unit - 1];
        if (!text_equal(words.items[unit], "ns/op"))
            continue;
        if (!state->running) {
            benchmarks_skip(state->benchmarks, text + strspn(text, " \t"), "it has no name");
            return true;
        }
        const struct benchmark_run sample = {state->running, &state->settings,
                                             .value = quantity_number(value),
                                             .step = step_of(value)};
        bool ok = benchmarks_add_time(state->benchmarks, sample, 1, err);
        end_running(state, NULL);
        return ok;
    }
    if (is_go_result(&words))
        end_running(state, "it has no ns/op");
    return true;
}

static bool read_go_line(struct go_reader *state, char *line, struct error *err)
{
    const char *name = find_go_name(line), *rest = line;
    const char *failed = strstr(line, "--- FAIL: Benchmark"),
               *skipped = strstr(line, "--- SKIP: Benchmark");
    if (failed || skipped) {
        name = strstr(failed ? failed : skipped, "Benchmark") + strlen("Benchmark");
        AUTO_FREE char *own = xstrndup(name, strcspn(name, " \t"));
        benchmarks_skip(state->benchmarks, own, failed ? "it failed" : "it was skipped");
        end_running(state, NULL);
        return true;
    }
    if (name) {
        end_running(state, "its result is missing");
        rest = name + strcspn(name, " \t");
        state->running = xstrndup(name, (size_t)(rest - name));
    } else if (state->running &&
               text_fits("@(PASS|FAIL|ok[ \t]*|FAIL[ \t]*|goos: *|pkg: *)", line)) {
        end_running(state, "its result is missing");
    }
    if (!name && !state->running && !strstr(line, " ns/op"))
        return read_go_setting(&state->settings, line, err);
    return read_go_result(state, rest, err);
}

static bool go_text_read(struct benchmarks *benchmarks, const char *text, struct error *err)
{
    AUTO(go_reader) state = {.benchmarks = benchmarks};
    while (*text) {
        AUTO_FREE char *line = text_next_line(&text);
        if (line && !read_go_line(&state, line, err))
            return false;
    }
    end_running(&state, "its result is missing");
    return true;
}

static const char *text_of(const json *row, const char *key)
{
    return json_as_string(json_get(row, key));
}

/* Before Google Benchmark 1.5 only its name marks an aggregate: NAME_mean comes first, then
 * NAME_median or NAME_stddev, then any statistics of the user's own, each once. *@group is the
 * "NAME_" of those.
 */
static bool is_aggregate(const json *row, char **group)
{
    const char *name = text_of(row, "name"), *next = text_of(json_next(row), "name");
    if (json_get(row, "run_type") || !name)
        return text_equal(text_of(row, "run_type"), "aggregate");
    AUTO_FREE char *start =
        text_ends_with(name, "_mean") ? xstrndup(name, strlen(name) - strlen("mean")) : NULL;
    const char *statistic = start && next ? text_after(next, start) : NULL;
    if (text_equal(statistic, "median") || text_equal(statistic, "stddev"))
        string_replace(group, xstrdup(start));
    else if (*group && (!text_starts_with(name, *group) || text_equal(name, next)))
        string_replace(group, NULL);
    return *group || json_get(row, "big_o") || json_get(row, "rms");
}

/* Benchmarks may share a name, and their repetitions may be interleaved. */
static size_t entry_of(const json *row)
{
    enum { MOST = 1 << 15 };
    double family = json_as_number(json_get(row, "family_index")),
           instance = json_as_number(json_get(row, "per_family_instance_index"));
    return family >= 0 && instance >= 0 ? (size_t)(fmod(family, MOST) * MOST + fmod(instance, MOST))
                                        : 0;
}

/* A benchmark's aggregates come after its runs. */
static bool has_runs(const struct benchmarks *benchmarks, const char *name)
{
    AUTO_FREE char *identity = benchmark_key(name, &(struct strlist){0}, WALL_TIME);
    return index_get(&benchmarks->latest, identity) != NOT_INDEXED;
}

static bool gbench_read(struct benchmarks *benchmarks, const json *root, struct error *err)
{
    static const char *const units[] = {"ns", "us", "ms", "s", NULL};
    AUTO_FREE char *group = NULL;
    bool aggregates = false;
    JSON_EACH (row, json_get(root, "benchmarks")) {
        const char *name = text_of(row, json_get(row, "run_name") ? "run_name" : "name");
        if (is_aggregate(row, &group)) {
            aggregates = true;
            if (json_get(row, "run_name") && !json_get(row, "big_o") && !json_get(row, "rms") &&
                !has_runs(benchmarks, name))
                benchmarks_skip(benchmarks, name, "it has aggregates only");
            continue;
        }
        if (json_is_true(json_get(row, "skipped"))) {
            benchmarks_skip(benchmarks, name, "it was skipped");
            continue;
        }
        if (json_is_true(json_get(row, "error_occurred")))
            return error_set(err, "'%s' reports an error", name ? name : "a benchmark");
        int unit = text_index(text_of(row, "time_unit"), units);
        if (unit < 0)
            return error_set(err, "the time_unit of '%s' is not ns, us, ms or s",
                             text_or_unknown(name));
        const struct benchmark_run sample = {name, .entry = entry_of(row),
                                             .value = json_as_number(json_get(row, "real_time"))};
        if (!benchmarks_add_time(benchmarks, sample, pow(1000, unit), err))
            return false;
    }
    return benchmarks->count || !aggregates ||
           error_set(err, "it holds no result but aggregates, which are not runs: leave out "
                          "--benchmark_report_aggregates_only");
}

/* pyperf moves what all of a file's benchmarks share to the top level. */
static const char *pyperf_metadata(const json *root, const json *benchmark, const char *key)
{
    const json *own = json_get(json_get(benchmark, "metadata"), key);
    return json_as_string(own ? own : json_get(json_get(root, "metadata"), key));
}

static bool pyperf_read(struct benchmarks *benchmarks, const json *root, struct error *err)
{
    struct benchmark_run sample = {0};
    JSON_EACH (benchmark, json_get(root, "benchmarks")) {
        const char *unit = pyperf_metadata(root, benchmark, "unit");
        if (unit && !text_equal(unit, "second"))
            return error_set(err, "its values are in '%s', and not times", unit);
        sample.name = pyperf_metadata(root, benchmark, "name");
        sample.entry++;
        size_t before = benchmarks->runs;
        /* A run is a process, and so one sample. Calibration runs have no values. */
        JSON_EACH (run, json_get(benchmark, "runs")) {
            double count = sample.value = 0;
            JSON_EACH (value, json_get(run, "values"))
                sample.value += (json_as_number(value) - sample.value) / ++count;
            if (count > 0 && !benchmarks_add_time(benchmarks, sample, 1e9, err))
                return false;
        }
        if (benchmarks->runs == before)
            benchmarks_skip(benchmarks, sample.name, "it has no values");
    }
    return true;
}

enum { SCHEMA = 2, MAX_PARAMETERS = 100 };

/* hyperfine 2 wraps each value in an object. Before 1.11 there was one, without a name. */
static bool read_parameters(struct strlist *settings, const json *result, struct error *err)
{
    const char *only = text_of(result, "parameter");
    if (only)
        strlist_take(settings, xasprintf("parameter=%s", only));
    JSON_EACH (parameter, json_get(result, "parameters")) {
        const json *value = json_is_object(parameter) ? json_get(parameter, "value") : parameter;
        AUTO_FREE char *printed = value ? text_chomp(json_print(value, false)) : NULL;
        strlist_take(
            settings,
            xasprintf("%s=%s", text_or_unknown(json_key(parameter)),
                      text_or_unknown(json_as_string(value) ? json_as_string(value) : printed)));
        if (settings->count > MAX_PARAMETERS)
            return error_set(err, "a command has more than %d parameters", MAX_PARAMETERS);
    }
    return true;
}

/* A run that a signal ended has null. */
static bool check_exit(const json *code, const char *name, struct error *err)
{
    return !code || json_as_string(code) || json_as_number(code) == 0 ||
           error_set(err, "'%s' failed in some runs, so its times mean nothing",
                     name ? name : "a command");
}

static bool read_runs(struct benchmarks *benchmarks, struct benchmark_run sample,
                      const json *result, struct error *err)
{
    JSON_EACH (code, json_get(result, "exit_codes"))
        if (!check_exit(code, sample.name, err))
            return false;
    JSON_EACH (time, json_get(result, "times")) {
        sample.value = json_as_number(time);
        if (!benchmarks_add_time(benchmarks, sample, 1e9, err))
            return false;
    }
    JSON_EACH (run, json_get(result, "measurements")) {
        const json *time = json_get(run, "time_wall_clock");
        const char *unit = text_of(time, "unit");
        if (unit && !text_equal(unit, "second"))
            return error_set(err, "its times are in '%s', where hyperfine writes 'second'", unit);
        sample.value = json_as_number(json_get(time, "value"));
        if (!check_exit(json_get(run, "exit_code"), sample.name, err) ||
            !benchmarks_add_time(benchmarks, sample, 1e9, err))
            return false;
    }
    return true;
}

static bool hyperfine_read(struct benchmarks *benchmarks, const json *root, struct error *err)
{
    double schema = json_as_number(json_get(root, "schema_version"));
    if (schema > SCHEMA)
        return error_set(err, "its schema_version is %g, and fpab knows those up to %d", schema,
                         SCHEMA);
    size_t entry = 0;
    JSON_EACH (result, json_get(root, "results")) {
        /* Version 1 puts a command's name in the command's place. */
        const char *name = text_of(result, "name");
        AUTO(strlist) settings = {0};
        const struct benchmark_run sample = {name ? name : text_of(result, "command"), &settings,
                                             .entry = ++entry};
        size_t before = benchmarks->runs;
        if (!read_parameters(&settings, result, err) || !read_runs(benchmarks, sample, result, err))
            return false;
        if (benchmarks->runs == before)
            benchmarks_skip(benchmarks, sample.name, "it lists no times");
    }
    return true;
}

enum { MAX_IN_ERROR = 3 };

const char *const workload_format_names[] = {"gbench", "pyperf", "go", NULL};

static bool any_has(const json *list, const char *key)
{
    JSON_EACH (item, list)
        if (json_get(item, key))
            return true;
    return false;
}

/* Other tools use the same names at the top, so it is the results that tell. */
static const char *format_of(const json *root)
{
    const json *results = json_get(root, "results"), *benchmarks = json_get(root, "benchmarks");
    if (any_has(results, "command") || (results && json_get(root, "schema_version")) ||
        (json_is_array(results) && !json_first(results)))
        return "hyperfine";
    if (any_has(benchmarks, "real_time") ||
        (benchmarks && json_get(json_get(root, "context"), "num_cpus")))
        return "gbench";
    JSON_EACH (benchmark, benchmarks)
        if (any_has(json_get(benchmark, "runs"), "values") ||
            any_has(json_get(benchmark, "runs"), "warmups"))
            return "pyperf";
    return NULL;
}

/* Sets the @format that @text looks most like, and if that is JSON its @root. */
static bool detect(const char **format, json **root, const char *text, struct error *err)
{
    const char *start = text + strspn(text, " \t\r\n");
    bool is_object = *start == '{' && !strstr(text, "\"counter-value\"");
    if (is_object && strstr(text, "\"Action\":"))
        return error_set(err, "it holds the events of 'go test -json': run that without -json");
    if (is_object && !json_parse_lenient(text, root, err))
        return false;
    if (is_object || (*start == '[' && json_parse_lenient(text, root, err)))
        return (*format = format_of(*root)) ||
               error_set(err, "it is JSON of a format that fpab does not know");
    *format = strstr(text, "ns/op") || text_starts_with(start, "goos:") ? "go" : "perf";
    return true;
}

/* Each format has one of the two functions. */
static const struct format_reader {
    const char *name;
    bool (*from_json)(struct benchmarks *benchmarks, const json *root, struct error *err);
    bool (*from_text)(struct benchmarks *benchmarks, const char *text, struct error *err);
} readers[] = {{"gbench", gbench_read, NULL},
               {"pyperf", pyperf_read, NULL},
               {"hyperfine", hyperfine_read, NULL},
               {"go", NULL, go_text_read},
               {"perf", NULL, perf_stat_read}};

/* Parses the JSON into *@root, unless that is done. */
static bool read_format(struct benchmarks *benchmarks, const char *format, json **root,
                        const char *text, struct error *err)
{
    for (const struct format_reader *at = readers; at < readers + COUNT_OF(readers); at++) {
        if (!text_equal(at->name, format))
            continue;
        if (at->from_json && !*root && !json_parse_lenient(text, root, err))
            return at->from_json == gbench_read &&
                   error_set(err, "%s (pass --benchmark_format=json)", err->text);
        if (at->from_json ? !at->from_json(benchmarks, *root, err)
                          : !at->from_text(benchmarks, text, err))
            return false;
    }
    AUTO_FREE char *skipped = strlist_join_some(&benchmarks->skipped, MAX_IN_ERROR);
    if (!benchmarks->count && *skipped)
        return error_set(err, "it holds no result with a time that fpab can use: %s", skipped);
    return benchmarks->count || error_set(err, "it holds no result in the '%s' format", format);
}

bool readers_parse(struct benchmarks *benchmarks, const char *format, const char *text,
                   struct error *err)
{
    AUTO_JSON json *root = NULL;
    return read_format(benchmarks, format, &root, text, err);
}

bool readers_parse_any(struct benchmarks *benchmarks, const char **format, const char *text,
                       struct error *err)
{
    AUTO_JSON json *root = NULL;
    return detect(format, &root, text, err) && read_format(benchmarks, *format, &root, text, err);
}
