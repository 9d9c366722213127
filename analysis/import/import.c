#include "analysis/import/import.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "analysis/import/match.h"
#include "analysis/import/readers.h"
#include "analysis/stats/numeric.h"
#include "analysis/study/codes.h"

enum { MAX_MIB = 64, MAX_NAME = 90, MAX_VALUES = 2000000 };

/* zlib passes a file that is not compressed through. */
static bool read_maybe_gzipped(const char *path, struct strbuf *bytes, struct error *err)
{
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return error_errno(err, "cannot read %s", path);
    char chunk[65536];
    int got;
    while ((got = gzread(file, chunk, sizeof(chunk))) > 0 && bytes->length >> 20 < MAX_MIB)
        strbuf_add(bytes, chunk, (size_t)got);
    if (gzclose(file) != Z_OK || got < 0)
        return error_set(err, "cannot read %s: it is a folder, or a damaged gzip file", path);
    return !got ||
           error_set(err, "%s holds more than %d MiB (split it by benchmark)", path, MAX_MIB);
}

static bool read_side(struct result_file *file, struct error *err)
{
    AUTO(strbuf) bytes = {0};
    if (!read_maybe_gzipped(file->path, &bytes, err))
        return false;
    AUTO_FREE char *text = text_decode(strbuf_text(&bytes), bytes.length);
    strbuf_release(&bytes);
    return (readers_detect(&file->format, text, err) &&
            readers_parse(&file->benchmarks, file->format, text, err)) ||
           error_set(err,
                     "%s: %s (fpab reads the JSON of hyperfine, pyperf and Google Benchmark, Go's "
                     "benchmark text, and perf stat's output)",
                     file->path, err->text);
}

/* A benchmark's name can hold anything, and a workload's cannot. */
static char *workload_name(const struct target_record *target, const char *benchmark)
{
    AUTO_FREE char *cut = xstrndup(benchmark, MAX_NAME);
    AUTO_FREE char *name = text_printable(*cut ? cut : "unnamed");
    for (char *c = name; *c; c++)
        if (strchr("/\n\t", *c) || (c == name && *c == '.'))
            *c = *c == '/' ? ':' : '_';
    for (size_t i = 0; i < target->workload_count; i++)
        if (text_equal(target->workloads[i].name, name))
            return xasprintf("%s #%zu", name, target->workload_count);
    return xstrdup(name);
}

static size_t add_workload(struct target_record *target, const struct match *match,
                           const char *label, const struct notes *warnings)
{
    AUTO_FREE char *public = secrets_hide(label);
    char *name = workload_name(target, public);
    struct workload_record *workload = ARRAY_PUSH(target->workloads, target->workload_count);
    *workload = (struct workload_record){.name = name,
                                         .state = WORKLOAD_DONE,
                                         .schedule = SCHEDULE_SEQUENTIAL,
                                         .single_layout = NOTE(CODE_LAYOUT_IMPORTED),
                                         .pairs_per_layout = 1,
                                         .unpaired = true,
                                         .series.sides = 2};
    for (size_t side = 0; side < 2; side++)
        ARRAY_PUSH(workload->sides, workload->side_count)->command =
            xstrdup(match->sides[side]->label);
    for (size_t i = 0; i < warnings->count; i++)
        notes_add(&workload->warnings, note_copy(&warnings->items[i]));
    return target->workload_count - 1;
}

static int rank_of(const char *metric)
{
    return text_equal(metric, WALL_TIME)          ? 3
           : text_fits("task_clock?(:*)", metric) ? 2
                                                  : text_fits("cycles?(:*)", metric);
}

/* perf adds ":u" to all events of an ordinary user, which then tells none from another. */
static char *metric_name(const struct result_file *files, const char *event)
{
    if (!text_ends_with(event, ":u"))
        return xstrdup(event);
    char *bare = xstrndup(event, strlen(event) - 2);
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < files[side].benchmarks.count; i++)
            if (text_equal(files[side].benchmarks.items[i].metric, bare))
                string_replace(&bare, xstrdup(event));
    return bare;
}

static bool add_metric(struct workload_record *workload, const struct match *match,
                       const char *metric, struct error *err)
{
    struct series *series = &workload->series;
    size_t pairs =
        MAX(series->count, MAX(match->sides[0]->values.count, match->sides[1]->values.count));
    if (series->column_count >= MAX_METRICS)
        return error_set(err, "a command has more than %d events (import fewer)", MAX_METRICS);
    if (pairs * (series->column_count + 1) > MAX_VALUES)
        return error_set(err, "its runs times its events make more than %d (import fewer)",
                         MAX_VALUES);
    if (!workload->primary || rank_of(metric) > rank_of(workload->primary))
        string_replace(&workload->primary, xstrdup(metric));
    struct rounding *rounding = ARRAY_PUSH(workload->roundings, workload->rounding_count);
    rounding->metric = xstrdup(metric);
    for (size_t side = 0; side < 2; side++) {
        const struct benchmark *own = match->sides[side];
        while (series->count < own->values.count)
            series_add_pair(series, &(struct pair){.order = {0, 1}});
        for (size_t i = 0; i < own->values.count; i++)
            series_set(series, i, metric, side, own->values.items[i]);
        numbers_add(&rounding->steps, numeric_median(own->steps.items, own->steps.count));
    }
    return true;
}

static bool add_workloads(struct target_record *target, struct result_file *files,
                          struct error *err)
{
    AUTO(matches) matches = {0};
    AUTO(index) places = {0};
    if (!matches_find(&matches, files, err))
        return false;
    for (const struct match *match = matches.items; match < matches.items + matches.count;
         match++) {
        const struct benchmark *first = match->sides[0];
        const char *label = !matches.single                       ? first->label
                            : text_equal(files[0].format, "perf") ? UNNAMED_COMMAND
                                                                  : first->name;
        AUTO_FREE char *key = benchmark_key(first->name, &first->settings, NULL);
        if (index_get(&places, key) == NOT_INDEXED)
            index_set(&places, key, add_workload(target, match, label, &matches.notes));
        AUTO_FREE char *metric = metric_name(files, first->metric);
        if (!add_metric(&target->workloads[index_get(&places, key)], match, metric, err))
            return false;
    }
    return true;
}

bool import_study(struct study *study, const char *first, const char *second,
                  const struct strlist *ignored, struct error *err)
{
    struct result_file files[] = {{first, .benchmarks.ignored = ignored},
                                  {second, .benchmarks.ignored = ignored}};
    *study = (struct study){.format = STUDY_FORMAT,
                            .fpab_version = xstrdup(FPAB_VERSION),
                            .plan = {.precision_pct = NAN,
                                     .time_limit_s = NAN,
                                     .total_time_s = NAN,
                                     .timeout_s = NAN,
                                     .margin_pct = 1,
                                     .schedule = SCHEDULE_SEQUENTIAL,
                                     .layouts = LAYOUTS_OFF}};
    struct target_record *target = ARRAY_PUSH(study->targets, study->target_count);
    bool ok = read_side(&files[0], err) && (!second || read_side(&files[1], err)) &&
              add_workloads(target, files, err);
    target->name = xstrdup(files[0].format);
    STRLIST_ADD(&study->plan.targets, target->name);
    STRLIST_ADD(&study->plan.variants, "A", "B");
    while (study->plan.side_count < study->plan.variants.count)
        ARRAY_PUSH(study->plan.sides, study->plan.side_count)->origin = ORIGIN_IMPORTED;
    STRLIST_ADD(&study->plan.imports, path_base(first), second ? path_base(second) : NULL);
    strlist_extend(&study->plan.ignored, ignored);
    benchmarks_release(&files[0].benchmarks);
    benchmarks_release(&files[1].benchmarks);
    return ok;
}
