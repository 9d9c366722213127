#include "analysis/import/readers.h"

#include <string.h>

#include "analysis/base/json.h"
#include "analysis/base/text.h"

enum { MAX_IN_ERROR = 3 };

const char *const reader_names[] = {"gbench", "pyperf", "go", NULL};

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

bool readers_detect(const char **format, const char *text, struct error *err)
{
    const char *start = text + strspn(text, " \t\r\n");
    AUTO_JSON json *root = NULL;
    bool is_object = *start == '{' && !strstr(text, "\"counter-value\"");
    if (is_object && strstr(text, "\"Action\":"))
        return error_set(err, "it holds the events of 'go test -json': run that without -json");
    if (is_object && !json_parse_lenient(text, &root, err))
        return false;
    if (is_object || (*start == '[' && json_parse_lenient(text, &root, err)))
        return (*format = format_of(root)) ||
               error_set(err, "it is JSON of a format that fpab does not know");
    *format = strstr(text, "ns/op") || text_starts_with(start, "goos:") ? "go" : "perf";
    return true;
}

bool readers_parse(struct benchmarks *benchmarks, const char *format, const char *text,
                   struct error *err)
{
    static const struct {
        const char *name;
        reader *read;
    } readers[] = {{"gbench", gbench_read},
                   {"pyperf", pyperf_read},
                   {"go", go_text_read},
                   {"hyperfine", hyperfine_read},
                   {"perf", perf_stat_read}};
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (text_equal(readers[i].name, format) && !readers[i].read(benchmarks, text, err))
            return false;
    AUTO_FREE char *skipped = strlist_join_some(&benchmarks->skipped, MAX_IN_ERROR);
    if (!benchmarks->count && *skipped)
        return error_set(err, "it holds no result with a time that fpab can use: %s", skipped);
    return benchmarks->count || error_set(err, "it holds no result in the '%s' format", format);
}
