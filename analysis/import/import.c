#include "analysis/import/import.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "analysis/import/benchmarks.h"
#include "analysis/import/perf_stat.h"
#include "analysis/import/readers.h"
#include "analysis/stats/numeric.h"
#include "analysis/study/codes.h"

enum { MAX_MIB = 64, MAX_NAME = 90, MAX_VALUES = 2000000 };
enum { MAX_LISTED = 40, MAX_IN_ERROR = 3, MAX_LABEL = 200 };

/* One file of results. */
struct result_file {
    const char *path;
    const char *format;
    struct benchmarks benchmarks;
};

struct match {
    const struct benchmark *sides[2];
};

/* It points into the files. */
struct matches {
    struct match *items; /* in the first file's order */
    size_t count;
    bool single;        /* each side is the only command of its kind, whatever it is called */
    struct notes notes; /* on what was left out, or is called otherwise on the other side */
};

/* Two builds have two paths, so the only commands of two files go together. */
static bool has_one_command(const struct result_file *file)
{
    const struct benchmarks *all = &file->benchmarks;
    for (size_t i = 1; i < all->count; i++)
        if (!text_equal(all->items[i].name, all->items[0].name))
            return false;
    return text_equal(file->format, "perf") ||
           (text_equal(file->format, "hyperfine") && all->count == 1);
}

static char *key_of(const struct benchmark *benchmark, bool single, const char *metric)
{
    return benchmark_key(single ? NULL : benchmark->name, &benchmark->settings, metric);
}

/* What one file has, and is not compared. */
struct rest {
    struct strlist lone, duplicates;
};

static void rest_release(struct rest *rest)
{
    strlist_release(&rest->lone);
    strlist_release(&rest->duplicates);
}

static struct rest match_side(struct matches *matches, const struct result_file *files, size_t side)
{
    const struct benchmarks *own = &files[side].benchmarks, *other = &files[!side].benchmarks;
    /* Each of the other file's benchmarks has a key with its metric, and one without. */
    AUTO(index) keys = {0};
    for (size_t i = 0; i < other->count; i++) {
        AUTO_FREE char *metric = key_of(&other->items[i], matches->single, other->items[i].metric);
        AUTO_FREE char *benchmark = key_of(&other->items[i], matches->single, NULL);
        index_set(&keys, metric, i);
        index_set(&keys, benchmark, i);
    }
    struct rest rest = {0};
    for (const struct benchmark *at = own->items; at < own->items + own->count; at++) {
        AUTO_FREE char *metric = key_of(at, matches->single, at->metric);
        AUTO_FREE char *benchmark = key_of(at, matches->single, NULL);
        AUTO_FREE char *label = text_shorten(at->label, MAX_LABEL);
        size_t place = index_get(&keys, metric);
        if (place == NOT_INDEXED && index_get(&keys, benchmark) != NOT_INDEXED)
            strlist_take(&rest.lone,
                         xasprintf(matches->single ? "%s" : "%s of %s", at->metric, label));
        else if (place == NOT_INDEXED)
            strlist_add_unique(&rest.lone, label);
        else if (at->has_duplicate)
            strlist_add(&rest.duplicates, label);
        else if (!side && !other->items[place].has_duplicate)
            *ARRAY_PUSH(matches->items, matches->count) =
                (struct match){{at, &other->items[place]}};
    }
    return rest;
}

static void note_rest(struct notes *notes, const char *code, const struct strlist *names,
                      const struct result_file *file)
{
    AUTO_FREE char *list = strlist_join_some(names, MAX_LISTED);
    if (names->count)
        notes_add(notes, NOTE(code, "file", path_base(file->path), "names", list));
}

/* The keys in which the first two benchmarks of one name differ. */
static char *telling_keys(const struct result_file *files, bool single)
{
    const struct benchmark *pair[2] = {0};
    for (size_t i = 0; !pair[1] && i < files[0].benchmarks.count; i++)
        for (size_t j = 0; !pair[1] && j < files[1].benchmarks.count; j++) {
            pair[0] = &files[0].benchmarks.items[i];
            if (single || text_equal(pair[0]->name, files[1].benchmarks.items[j].name))
                pair[1] = &files[1].benchmarks.items[j];
        }
    AUTO(strlist) keys = {0};
    for (size_t side = 0; pair[1] && side < 2; side++)
        for (size_t i = 0; i < pair[side]->settings.count; i++) {
            const char *setting = pair[side]->settings.items[i];
            AUTO_FREE char *key = xstrndup(setting, strcspn(setting, "="));
            if (!strlist_has(&pair[!side]->settings, setting))
                strlist_add_unique(&keys, key);
        }
    AUTO_FREE char *list = strlist_join(&keys, ",");
    return keys.count ? text_shell_word(list) : NULL;
}

static bool refuse(const struct result_file *files, const struct rest *const *rests, bool single,
                   struct error *err)
{
    AUTO(strbuf) why = {0};
    for (size_t side = 0; side < 2; side++) {
        AUTO_FREE char *lone = strlist_join_some(&rests[side]->lone, MAX_IN_ERROR);
        AUTO_FREE char *duplicates = strlist_join_some(&rests[side]->duplicates, MAX_IN_ERROR);
        if (rests[side]->lone.count)
            strbuf_printf(&why, "\n  only %s has %s", files[side].path, lone);
        AUTO_FREE char *skipped = strlist_join_some(&files[side].benchmarks.skipped, MAX_IN_ERROR);
        if (*skipped)
            strbuf_printf(&why, "\n  %s has no time for %s", files[side].path, skipped);
        if (rests[side]->duplicates.count)
            strbuf_printf(&why, "\n  in %s nothing but their places tells apart %s (name them)",
                          files[side].path, duplicates);
    }
    AUTO_FREE char *keys = telling_keys(files, single);
    if (keys)
        strbuf_printf(&why, "\n  If that difference is what you compare, add --ignore %s", keys);
    return error_set(err, "%s and %s have no benchmark in common%s", files[0].path, files[1].path,
                     strbuf_text(&why));
}

/* Labels the benchmarks of both @files, and fails unless they have one in common. If the second
 * has no path, the first must hold two commands of hyperfine. */
static bool matches_find(struct matches *matches, struct result_file *files, struct error *err)
{
    struct benchmarks *first = &files[0].benchmarks, *second = &files[1].benchmarks;
    if (!files[1].path) {
        if (!text_equal(files[0].format, "hyperfine") || first->count != 2)
            return error_set(
                err, "%s does not hold exactly two commands of hyperfine: give a second file",
                files[0].path);
        matches->single = true;
        *ARRAY_PUSH(matches->items, matches->count) =
            (struct match){{&first->items[0], &first->items[1]}};
        benchmarks_label(&first, 1);
        note_rest(&matches->notes, CODE_RESULTS_SKIPPED, &first->skipped, &files[0]);
        return true;
    }
    if (!text_equal(files[0].format, files[1].format))
        return error_set(err, "%s is from %s and %s from %s: compare results of one tool",
                         files[0].path, files[0].format, files[1].path, files[1].format);
    matches->single = has_one_command(&files[0]) && has_one_command(&files[1]);
    benchmarks_label((struct benchmarks *const[]){first, second}, 2);
    AUTO(rest) of_first = match_side(matches, files, 0);
    AUTO(rest) of_second = match_side(matches, files, 1);
    const struct rest *const rests[] = {&of_first, &of_second};
    if (!matches->count)
        return refuse(files, rests, matches->single, err);
    for (size_t side = 0; side < 2; side++) {
        note_rest(&matches->notes, CODE_ONLY_IN_ONE_FILE, &rests[side]->lone, &files[side]);
        note_rest(&matches->notes, CODE_RESULTS_SKIPPED, &files[side].benchmarks.skipped,
                  &files[side]);
        note_rest(&matches->notes, CODE_SAME_NAME, &rests[side]->duplicates, &files[side]);
    }
    AUTO_FREE char *a = text_shorten(first->items->name, MAX_LABEL);
    AUTO_FREE char *b = text_shorten(second->items->name, MAX_LABEL);
    if (matches->single && !text_equal(first->items->name, second->items->name))
        notes_add(&matches->notes, NOTE(CODE_COMMANDS_DIFFER, "first", a, "second", b));
    return true;
}

static void matches_release(struct matches *matches)
{
    free(matches->items);
    notes_release(&matches->notes);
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

static bool read_side(struct result_file *file, struct error *err)
{
    AUTO(strbuf) bytes = {0};
    if (!read_maybe_gzipped(file->path, &bytes, err))
        return false;
    AUTO_FREE char *text = text_decode(strbuf_text(&bytes), bytes.length);
    strbuf_release(&bytes);
    return readers_parse_any(&file->benchmarks, &file->format, text, err) ||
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

static void add_workload(struct target_record *target, const struct match *match, const char *label,
                         const struct notes *warnings)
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
    notes_add_copies(&workload->warnings, warnings);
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
        size_t place = index_get_or_set(&places, key, target->workload_count);
        if (place == target->workload_count)
            add_workload(target, match, label, &matches.notes);
        AUTO_FREE char *metric = metric_name(files, first->metric);
        if (!add_metric(&target->workloads[place], match, metric, err))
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
