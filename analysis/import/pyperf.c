/* The JSON of pyperf. */
#include "analysis/base/json.h"
#include "analysis/base/text.h"
#include "analysis/import/readers.h"

/* What all of a file's benchmarks share is moved to the top level. */
static const char *metadata(const json *root, const json *benchmark, const char *key)
{
    const json *own = json_get(json_get(benchmark, "metadata"), key);
    return json_as_string(own ? own : json_get(json_get(root, "metadata"), key));
}

bool pyperf_read(struct benchmarks *benchmarks, const char *text, struct error *err)
{
    AUTO_JSON json *root = NULL;
    if (!json_parse_lenient(text, &root, err))
        return false;
    struct sample sample = {0};
    JSON_EACH (benchmark, json_get(root, "benchmarks")) {
        const char *unit = metadata(root, benchmark, "unit");
        if (unit && !text_equal(unit, "second"))
            return error_set(err, "its values are in '%s', and not times", unit);
        sample.name = metadata(root, benchmark, "name");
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
