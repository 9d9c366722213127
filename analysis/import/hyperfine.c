/* The JSON of hyperfine 1 and 2. */
#include "analysis/base/json.h"
#include "analysis/base/text.h"
#include "analysis/import/readers.h"

enum { SCHEMA = 2, MAX_PARAMETERS = 100 };

/* Version 2 wraps each value in an object, and before 1.11 there was one, without a name. */
static bool read_parameters(struct strlist *settings, const json *result, struct error *err)
{
    const char *only = json_as_string(json_get(result, "parameter"));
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

static bool read_runs(struct benchmarks *benchmarks, struct sample sample, const json *result,
                      struct error *err)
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
        const char *unit = json_as_string(json_get(time, "unit"));
        if (unit && !text_equal(unit, "second"))
            return error_set(err, "its times are in '%s', where hyperfine writes 'second'", unit);
        sample.value = json_as_number(json_get(time, "value"));
        if (!check_exit(json_get(run, "exit_code"), sample.name, err) ||
            !benchmarks_add_time(benchmarks, sample, 1e9, err))
            return false;
    }
    return true;
}

bool hyperfine_read(struct benchmarks *benchmarks, const char *text, struct error *err)
{
    AUTO_JSON json *root = NULL;
    if (!json_parse(text, &root, err))
        return false;
    double schema = json_as_number(json_get(root, "schema_version"));
    if (schema > SCHEMA)
        return error_set(err, "its schema_version is %g, and fpab knows those up to %d", schema,
                         SCHEMA);
    size_t entry = 0;
    JSON_EACH (result, json_get(root, "results")) {
        /* Version 1 puts a command's name in the command's place. */
        const char *name = json_as_string(json_get(result, "name"));
        AUTO(strlist) settings = {0};
        const struct sample sample = {name ? name : json_as_string(json_get(result, "command")),
                                      &settings, .entry = ++entry};
        size_t before = benchmarks->runs;
        if (!read_parameters(&settings, result, err) || !read_runs(benchmarks, sample, result, err))
            return false;
        if (benchmarks->runs == before)
            benchmarks_skip(benchmarks, sample.name, "it lists no times");
    }
    return true;
}
