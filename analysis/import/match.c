#include "analysis/import/match.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/import/readers.h"
#include "analysis/study/codes.h"

enum { MAX_LISTED = 40, MAX_IN_ERROR = 3, MAX_LABEL = 200 };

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

/* Those of one file, by their keys. */
struct keys {
    struct index metrics;
    struct index benchmarks;
};

static void keys_release(struct keys *keys)
{
    index_release(&keys->metrics);
    index_release(&keys->benchmarks);
}

static char *key_of(const struct benchmark *benchmark, bool single, const char *metric)
{
    return benchmark_key(single ? NULL : benchmark->name, &benchmark->settings, metric);
}

static struct keys keys_of(const struct benchmarks *all, bool single)
{
    struct keys keys = {0};
    for (size_t i = 0; i < all->count; i++) {
        AUTO_FREE char *metric = key_of(&all->items[i], single, all->items[i].metric);
        AUTO_FREE char *benchmark = key_of(&all->items[i], single, NULL);
        index_set(&keys.metrics, metric, i);
        index_set(&keys.benchmarks, benchmark, i);
    }
    return keys;
}

/* What one file has, and is not compared. */
struct rest {
    struct strlist lone, twins;
};

static void rest_release(struct rest *rest)
{
    strlist_release(&rest->lone);
    strlist_release(&rest->twins);
}

static struct rest match_side(struct matches *matches, const struct result_file *files, size_t side)
{
    const struct benchmarks *own = &files[side].benchmarks, *other = &files[!side].benchmarks;
    AUTO(keys) keys = keys_of(other, matches->single);
    struct rest rest = {0};
    for (const struct benchmark *at = own->items; at < own->items + own->count; at++) {
        AUTO_FREE char *metric = key_of(at, matches->single, at->metric);
        AUTO_FREE char *benchmark = key_of(at, matches->single, NULL);
        AUTO_FREE char *label = text_shorten(at->label, MAX_LABEL);
        size_t place = index_get(&keys.metrics, metric);
        if (place == NOT_INDEXED && index_get(&keys.benchmarks, benchmark) != NOT_INDEXED)
            strlist_take(&rest.lone,
                         xasprintf(matches->single ? "%s" : "%s of %s", at->metric, label));
        else if (place == NOT_INDEXED)
            strlist_add_unique(&rest.lone, label);
        else if (at->has_twin)
            strlist_add(&rest.twins, label);
        else if (!side && !other->items[place].has_twin)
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
        AUTO_FREE char *twins = strlist_join_some(&rests[side]->twins, MAX_IN_ERROR);
        if (rests[side]->lone.count)
            strbuf_printf(&why, "\n  only %s has %s", files[side].path, lone);
        AUTO_FREE char *skipped = strlist_join_some(&files[side].benchmarks.skipped, MAX_IN_ERROR);
        if (*skipped)
            strbuf_printf(&why, "\n  %s has no time for %s", files[side].path, skipped);
        if (rests[side]->twins.count)
            strbuf_printf(&why, "\n  in %s nothing but their places tells apart %s (name them)",
                          files[side].path, twins);
    }
    AUTO_FREE char *keys = telling_keys(files, single);
    if (keys)
        strbuf_printf(&why, "\n  If that difference is what you compare, add --ignore %s", keys);
    return error_set(err, "%s and %s have no benchmark in common%s", files[0].path, files[1].path,
                     strbuf_text(&why));
}

bool matches_find(struct matches *matches, struct result_file *files, struct error *err)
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
        note_rest(&matches->notes, CODE_SAME_NAME, &rests[side]->twins, &files[side]);
    }
    AUTO_FREE char *a = text_shorten(first->items->name, MAX_LABEL);
    AUTO_FREE char *b = text_shorten(second->items->name, MAX_LABEL);
    if (matches->single && !text_equal(first->items->name, second->items->name))
        notes_add(&matches->notes, NOTE(CODE_COMMANDS_DIFFER, "first", a, "second", b));
    return true;
}

void matches_release(struct matches *matches)
{
    free(matches->items);
    notes_release(&matches->notes);
}
