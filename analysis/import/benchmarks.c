#include "analysis/import/benchmarks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/strbuf.h"
#include "analysis/base/text.h"

enum { MAX_BENCHMARKS = 5000, MAX_DECIMALS = 15, MAX_SKIPPED = 200, MAX_SKIPPED_NAME = 80 };

char *benchmark_key(const char *name, const struct strlist *settings, const char *metric)
{
    struct strbuf key = {0};
    strbuf_printf(&key, "%zu %s", name ? strlen(name) : 0, name ? name : "");
    for (size_t i = 0; i < settings->count; i++)
        strbuf_printf(&key, " %zu %s", strlen(settings->items[i]), settings->items[i]);
    strbuf_printf(&key, "/%s", metric ? metric : "");
    return strbuf_take(&key);
}

static struct strlist telling_settings(const struct strlist *all, const struct strlist *ignored)
{
    struct strlist kept = {0};
    for (size_t i = 0; all && i < all->count; i++) {
        AUTO_FREE char *key = xstrndup(all->items[i], strcspn(all->items[i], "="));
        if (!ignored || !strlist_has(ignored, key))
            strlist_add(&kept, all->items[i]);
    }
    strlist_sort(&kept);
    return kept;
}

bool benchmarks_add(struct benchmarks *benchmarks, const struct benchmark_run *sample,
                    struct error *err)
{
    if (++benchmarks->runs > MAX_RUNS)
        return error_set(err, TOO_MANY_RUNS, MAX_RUNS);
    AUTO(strlist) settings = telling_settings(sample->settings, benchmarks->ignored);
    AUTO_FREE char *identity = benchmark_key(sample->name, &settings, sample->metric);
    AUTO_FREE char *key = xasprintf("%zu %s", sample->entry, identity);
    size_t place = index_get_or_set(&benchmarks->places, key, benchmarks->count);
    if (place >= benchmarks->count) {
        if (benchmarks->count == MAX_BENCHMARKS)
            return error_set(err, "it holds more than %d benchmarks, and must be split",
                             MAX_BENCHMARKS);
        size_t earlier = index_set(&benchmarks->latest, identity, place);
        *ARRAY_PUSH(benchmarks->items, benchmarks->count) =
            (struct benchmark){xstrdup(sample->name), settings, xstrdup(sample->metric),
                               .has_duplicate = earlier < place};
        settings = (struct strlist){0};
        if (earlier < place)
            benchmarks->items[earlier].has_duplicate = true;
    }
    numbers_add(&benchmarks->items[place].values, sample->value);
    numbers_add(&benchmarks->items[place].steps, sample->step);
    return true;
}

static double step_of(double value)
{
    double scale = 1;
    for (int decimals = 0; decimals < MAX_DECIMALS && round(value * scale) / scale != value;
         decimals++)
        scale *= 10;
    return 1 / scale;
}

bool benchmarks_add_time(struct benchmarks *benchmarks, struct benchmark_run sample, double unit_ns,
                         struct error *err)
{
    sample.metric = WALL_TIME;
    sample.step = unit_ns * (sample.step > 0 ? sample.step : step_of(sample.value));
    sample.value *= unit_ns;
    if (!sample.name)
        return error_set(err, "a benchmark has no name");
    if (!(sample.value > 0) || isinf(sample.value))
        return error_set(err, "'%s' has no positive time", sample.name);
    return benchmarks_add(benchmarks, &sample, err);
}

void benchmarks_skip(struct benchmarks *benchmarks, const char *name, const char *why)
{
    if (benchmarks->skipped.count == MAX_SKIPPED)
        return;
    AUTO_FREE char *printable = text_printable(name ? name : "a benchmark");
    AUTO_FREE char *brief = text_shorten(printable, MAX_SKIPPED_NAME);
    AUTO_FREE char *entry = xasprintf("%s (%s)", brief, why);
    strlist_add_unique(&benchmarks->skipped, entry);
}

/* For each name, the settings that all its benchmarks have. */
struct shared {
    struct index places;
    struct strlist *items;
    size_t count;
};

static void shared_release(struct shared *shared)
{
    for (size_t i = 0; i < shared->count; i++)
        strlist_release(&shared->items[i]);
    free(shared->items);
    index_release(&shared->places);
}

static struct strlist pick(const struct strlist *from, const struct strlist *other, bool in_both)
{
    struct strlist picked = {0};
    for (size_t i = 0; i < from->count; i++)
        if (strlist_has(other, from->items[i]) == in_both)
            strlist_add(&picked, from->items[i]);
    return picked;
}

static struct strlist *share(struct shared *shared, const struct benchmark *benchmark)
{
    size_t place = index_get_or_set(&shared->places, benchmark->name, shared->count);
    if (place == shared->count)
        strlist_extend(ARRAY_PUSH(shared->items, shared->count), &benchmark->settings);
    AUTO(strlist) before = shared->items[place];
    shared->items[place] = pick(&before, &benchmark->settings, true);
    return &shared->items[place];
}

void benchmarks_label(struct benchmarks *const *files, size_t count)
{
    AUTO(shared) shared = {0};
    for (size_t f = 0; f < count; f++)
        for (size_t i = 0; i < files[f]->count; i++)
            share(&shared, &files[f]->items[i]);
    for (size_t f = 0; f < count; f++)
        for (size_t i = 0; i < files[f]->count; i++) {
            struct benchmark *benchmark = &files[f]->items[i];
            AUTO(strlist) own = pick(&benchmark->settings, share(&shared, benchmark), false);
            AUTO_FREE char *list = strlist_join(&own, ", ");
            struct strbuf label = {0};
            strbuf_printf(&label, own.count ? "%s (%s)" : "%s", benchmark->name, list);
            if (benchmark->has_duplicate)
                strbuf_printf(&label, " #%zu", i + 1);
            string_replace(&benchmark->label, strbuf_take(&label));
        }
}

void benchmarks_release(struct benchmarks *benchmarks)
{
    for (size_t i = 0; i < benchmarks->count; i++) {
        struct benchmark *benchmark = &benchmarks->items[i];
        free(benchmark->name);
        strlist_release(&benchmark->settings);
        free(benchmark->metric);
        numbers_release(&benchmark->values);
        numbers_release(&benchmark->steps);
        free(benchmark->label);
    }
    free(benchmarks->items);
    strlist_release(&benchmarks->skipped);
    index_release(&benchmarks->places);
    index_release(&benchmarks->latest);
    *benchmarks = (struct benchmarks){0};
}
