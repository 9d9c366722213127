#include "analysis/base/quantity.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "analysis/render/table.h"
#include "harness/cli/command.h"
#include "harness/files/cache_entries.h"
#include "harness/files/disk.h"

struct clean_settings {
    bool dry_run;
    const char *older_than;
};

/* A bare number would be seconds, and so remove nearly all for someone who meant days. */
static bool parse_age(const char *text, double *age_s, struct error *err)
{
    return (quantity_seconds(text, age_s) && isnan(quantity_number(text))) ||
           error_set(err,
                     "--older-than takes a positive age with its unit, such as 30d, 12h or 90m, "
                     "not '%s'%s",
                     text, quantity_advice(text));
}

static void add_row(struct table *table, const struct cache_entry *entry, const char *name,
                    uint64_t bytes)
{
    char used[32];
    struct tm local;
    strftime(used, sizeof(used), "%Y-%m-%d %H:%M", localtime_r(&entry->used, &local));
    AUTO_FREE char *size = disk_format((double)bytes);
    AUTO_FREE char *public = secrets_hide(name);
    table_add(table, "%s", entry->kind);
    table_add_short(table, public, 60);
    TABLE_ADD(table, size, used);
}

/* Gives each chosen entry a row. Those of a kind that have no name share one. */
static void add_rows(struct table *table, const struct cache_entries *entries)
{
    const struct cache_entry *newest = NULL;
    size_t unnamed = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < entries->count; i++) {
        const struct cache_entry *entry = &entries->items[i];
        if (entry->goes && entry->name) {
            add_row(table, entry, entry->name, entry->bytes);
        } else if (entry->goes) {
            newest = unnamed++ ? newest : entry;
            bytes += entry->bytes;
        }
        if (unnamed && (i + 1 == entries->count || !text_equal(entry->kind, entry[1].kind))) {
            AUTO_FREE char *name = xasprintf("(%zu without a name)", unnamed);
            add_row(table, newest, name, bytes);
            unnamed = bytes = 0;
        }
    }
}

static void show(struct strbuf *out, const struct cache *cache, const char *age, double age_s)
{
    AUTO(cache_entries) entries = cache_entries_list(cache, age_s);
    cache_entries_weigh(&entries);
    double all = 0, going = 0;
    size_t chosen = 0;
    for (size_t i = 0; i < entries.count; i++) {
        all += (double)entries.items[i].bytes;
        going += entries.items[i].goes ? (double)entries.items[i].bytes : 0;
        chosen += entries.items[i].goes;
    }
    AUTO(table) table = {.alignment = "llrl"};
    TABLE_ADD(&table, "kind", "name", "size", "last used");
    add_rows(&table, &entries);
    if (chosen) {
        table_render(&table, out, terminal_width());
        strbuf_putc(out, '\n');
    }
    AUTO_FREE char *total = disk_format(all);
    AUTO_FREE char *part = disk_format(going);
    if (!entries.count)
        strbuf_printf(out, "%s is empty.\n", cache->root);
    else if (!age)
        strbuf_printf(out,
                      "Total: %s in %s. Nothing was removed.\nTo free it all: fpab clean. To free "
                      "a part: fpab clean --older-than 30d\n",
                      total, cache->root);
    else if (!chosen)
        strbuf_printf(out, "Nothing of the %s in %s has been unused for %s.\n", total, cache->root,
                      age);
    else
        strbuf_printf(out, "This would free %s of the %s in %s. Nothing was removed.\n", part,
                      total, cache->root);
}

static bool run(struct invocation *call, struct error *err)
{
    const struct clean_settings *settings = call->settings;
    const char *age = settings->older_than;
    double age_s = 0;
    AUTO(cache) cache = CACHE_INIT;
    if ((age && !parse_age(age, &age_s, err)) ||
        !(settings->dry_run ? cache_locate(&cache, err) : cache_open(&cache, err)))
        return false;
    if (settings->dry_run) {
        show(&call->out, &cache, age, age_s);
        return true;
    }
    size_t removed;
    uint64_t bytes = 0;
    if (!cache_entries_remove(&cache, age_s, &removed, age ? &bytes : NULL, err))
        return false;
    AUTO_FREE char *freed = disk_format((double)bytes);
    if (!age)
        strbuf_printf(&call->out, "Emptied %s\n", cache.root);
    else if (!removed)
        strbuf_printf(&call->out, "Nothing in %s has been unused for %s.\n", cache.root, age);
    else
        strbuf_printf(&call->out, "Freed %s in %s.\n", freed, cache.root);
    return true;
}

static const struct option options[] = {
    {"dry-run", 0, OPTION_FLAG, offsetof(struct clean_settings, dry_run), NULL,
     "list what would be removed, with its size and last use, and remove nothing"},
    {"older-than", 0, OPTION_TEXT, offsetof(struct clean_settings, older_than), "AGE",
     "remove only what has not been used for that long, such as 30d or 12h"},
    {0},
};

const struct subcommand clean_command = {
    .name = "clean",
    .operands = "",
    .summary = "show or empty the cache of downloads, clean roots and builds",
    .description =
        "Removes the downloads, sources, clean roots, builds and compiled files under "
        "$XDG_CACHE_HOME/fpab (by "
        "default ~/.cache/fpab). That includes the studies of any bisection that was run without "
        "-o. Other studies are not touched. With --older-than, a build that stays keeps its roots "
        "and its source. Nothing is removed while another fpab is using the cache.",
    .example = "fpab clean --older-than 30d --dry-run",
    .options = {options},
    .settings_size = sizeof(struct clean_settings),
    .run = run,
};
