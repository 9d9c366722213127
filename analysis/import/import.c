#include "analysis/import/import.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/import/readers.h"
#include "analysis/study/codes.h"

enum { MAX_MIB = 64, MAX_NAME = 90, MAX_VALUES = 2000000 };

struct side_file {
    const char *path;
    const char *format;
    struct benchmarks benchmarks;
};

static void side_file_release(struct side_file *file)
{
    benchmarks_release(&file->benchmarks);
}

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

static bool read_side(struct side_file *file, struct error *err)
{
    AUTO(strbuf) bytes = {0};
    if (!read_maybe_gzipped(file->path, &bytes, err))
        return false;
    AUTO_FREE char *text = text_decode(strbuf_text(&bytes), bytes.length);
    strbuf_release(&bytes);
    file->format = readers_detect(text);
    if (readers_parse(&file->benchmarks, file->format, text, err))
        return true;
    /* Text that looks like nothing else is only tried as perf's. */
    if (text_equal(file->format, "perf") && !file->benchmarks.count)
        error_format(err, "%s",
                     strstr(text, "\n{") ? "something stands before its JSON"
                                         : "it holds no result that fpab knows");
    return error_set(err,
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

static struct workload_record *add_workload(struct target_record *target,
                                            const struct benchmark *const *pair)
{
    char *name = workload_name(target, pair[0]->name);
    struct workload_record *workload = ARRAY_PUSH(target->workloads, target->workload_count);
    *workload = (struct workload_record){.name = name,
                                         .state = WORKLOAD_DONE,

                                         .schedule = SCHEDULE_SEQUENTIAL,
                                         .single_layout = NOTE(CODE_LAYOUT_IMPORTED),
                                         .pairs_per_layout = 1,
                                         .unpaired = true,
                                         .series.sides = 2};
    for (size_t side = 0; side < 2; side++)
        ARRAY_PUSH(workload->sides, workload->side_count)->command = xstrdup(pair[side]->name);
    return workload;
}

static int rank_of(const char *metric)
{
    return text_equal(metric, "wall_time")    ? 3
           : text_equal(metric, "task_clock") ? 2
                                              : text_equal(metric, "cycles");
}

static bool add_metric(struct workload_record *workload, const struct benchmark *const *pair,
                       struct error *err)
{
    struct series *series = &workload->series;
    const char *metric = pair[0]->metric;
    size_t rounds = MAX(series->count, MAX(pair[0]->count, pair[1]->count));
    if (series->column_count >= MAX_METRICS)
        return true;
    if (rounds * (series->column_count + 1) > MAX_VALUES)
        return error_set(err, "its runs times its events make more than %d (import fewer)",
                         MAX_VALUES);
    if (!workload->primary || rank_of(metric) > rank_of(workload->primary))
        string_replace(&workload->primary, xstrdup(metric));
    for (size_t side = 0; side < 2; side++) {
        while (series->count < pair[side]->count)
            series_add_round(series, &(struct round){.order = {0, 1}});
        for (size_t i = 0; i < pair[side]->count; i++)
            series_set(series, i, metric, side, pair[side]->values[i]);
    }
    return true;
}

static void note_leftovers(struct notes *warnings, const struct side_file *files)
{
    for (size_t side = 0; side < 2; side++) {
        const struct benchmarks *own = &files[side].benchmarks;
        AUTO(strlist) names = {0};
        for (size_t i = 0; i < own->count; i++)
            if (!benchmarks_find(&files[!side].benchmarks, own->items[i].name,
                                 own->items[i].metric))
                strlist_add(&names, text_equal(files[0].format, "perf") ? own->items[i].metric
                                                                        : own->items[i].name);
        AUTO_FREE char *list = strlist_join(&names, ", ");
        AUTO_FREE char *shorter = text_shorten(list, 300);
        if (names.count)
            notes_add(warnings, NOTE(CODE_ONLY_IN_ONE_FILE, "file", path_base(files[side].path),
                                     "names", shorter));
    }
}

static bool match_up(struct target_record *target, const struct side_file *files, bool one_file,
                     struct error *err)
{
    const struct benchmarks *first = &files[0].benchmarks, *second = &files[1].benchmarks;
    bool is_hyperfine = text_equal(files[0].format, "hyperfine");
    if (one_file && !(is_hyperfine && first->count == 2))
        return error_set(err,
                         "%s does not hold exactly two commands of hyperfine: give a second file",
                         files[0].path);
    if (!one_file && !text_equal(files[0].format, files[1].format))
        return error_set(err, "%s is from %s and %s from %s: compare results of one tool",
                         files[0].path, files[0].format, files[1].path, files[1].format);
    /* Two builds have two paths, so single commands go together whatever they are called. */
    bool by_place = one_file || (is_hyperfine && first->count == 1 && second->count == 1);
    struct workload_record *workload = NULL;
    for (size_t i = 0; i < (by_place ? 1 : first->count); i++) {
        const struct benchmark *pair[] = {
            &first->items[i],
            one_file   ? &first->items[1]
            : by_place ? second->items
                       : benchmarks_find(second, first->items[i].name, first->items[i].metric)};
        if (pair[1] && !(workload && text_equal(files[0].format, "perf")))
            workload = add_workload(target, pair);
        if (pair[1] && !add_metric(workload, pair, err))
            return false;
    }
    if (!workload)
        return error_set(err, "%s and %s have no benchmark in common", files[0].path,
                         files[1].path);
    AUTO(notes) warnings = {0};
    if (!by_place)
        note_leftovers(&warnings, files);
    for (size_t i = 0; i < target->workload_count; i++)
        for (size_t j = 0; j < warnings.count; j++)
            notes_add(&target->workloads[i].warnings, note_copy(&warnings.items[j]));
    return true;
}

bool import_study(struct study *study, const char *first, const char *second, struct error *err)
{
    struct side_file files[] = {{.path = first}, {.path = second}};
    *study = (struct study){.format = STUDY_FORMAT,
                            .fpab_version = xstrdup(FPAB_VERSION),
                            .plan = {.precision_pct = NAN,
                                     .time_limit_s = NAN,
                                     .total_time_s = NAN,
                                     .margin_pct = 1,
                                     .schedule = SCHEDULE_SEQUENTIAL,
                                     .layouts = LAYOUTS_OFF}};
    struct target_record *target = ARRAY_PUSH(study->targets, study->target_count);
    bool ok = read_side(&files[0], err) && (!second || read_side(&files[1], err)) &&
              match_up(target, files, !second, err);
    target->name = xstrdup(files[0].format);
    STRLIST_ADD(&study->plan.targets, target->name);
    STRLIST_ADD(&study->plan.variants, "A", "B");
    while (study->plan.side_count < study->plan.variants.count)
        ARRAY_PUSH(study->plan.sides, study->plan.side_count)->origin = ORIGIN_IMPORTED;
    STRLIST_ADD(&study->plan.imports, path_base(first), second ? path_base(second) : NULL);
    side_file_release(&files[0]);
    side_file_release(&files[1]);
    return ok;
}
