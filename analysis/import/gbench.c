/* The JSON of Google Benchmark. */
#include <math.h>
#include <string.h>

#include "analysis/base/json.h"
#include "analysis/base/text.h"
#include "analysis/import/readers.h"

static const char *text_of(const json *row, const char *key)
{
    return json_as_string(json_get(row, key));
}

/* Before version 1.5 only its name marks an aggregate: NAME_mean comes first, then NAME_median or
 * NAME_stddev, then any statistics of the user's own, each once. *@group is the "NAME_" of those.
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

bool gbench_read(struct benchmarks *benchmarks, const char *text, struct error *err)
{
    static const char *const units[] = {"ns", "us", "ms", "s", NULL};
    AUTO_JSON json *root = NULL;
    if (!json_parse_lenient(text, &root, err))
        return error_set(err, "%s (pass --benchmark_format=json)", err->text);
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
        const struct sample sample = {name, .entry = entry_of(row),
                                      .value = json_as_number(json_get(row, "real_time"))};
        if (!benchmarks_add_time(benchmarks, sample, pow(1000, unit), err))
            return false;
    }
    return benchmarks->count || !aggregates ||
           error_set(err, "it holds no result but aggregates, which are not runs: leave out "
                          "--benchmark_report_aggregates_only");
}
