#include "harness/files/cache_entries.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/files/disk.h"
#include "harness/files/tree.h"
#include "harness/process/waiting.h"

/* The folder for what has left the cache and is being deleted. */
#define TRASH "removed"

/* Each area comes before those that its entries need. */
static const struct area {
    const char *folder, *kind;
    const char *proof_suffix; /* of the file whose presence means that an entry is complete */
    bool is_note;
} areas[] = {
    {"bisections", "bisection", "", false},  {"builds", "build", ".kept", false},
    {CACHE_COMPILES, "compiled", "", false}, {"roots", "root", "", false},
    {"sources", "source", "", false},        {"downloads", "download", "", false},
    {"recipes", "suite", "", false},         {"studies", "note", "", true},
    {CACHE_COSTS, "note", "", true},         {TRASH, "leftover", "", false},
};

static bool is_real_folder(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static void add_file(struct cache_entry *entry, const struct area *area, const char *path)
{
    struct stat info;
    if (lstat(path, &info) != 0)
        return;
    const char *suffix = path + strlen(entry->path);
    entry->used = info.st_mtime > entry->used ? info.st_mtime : entry->used;
    strlist_add(&entry->files, path);
    /* The proof is removed first, so that a crash cannot leave half an entry that looks whole. */
    if (text_equal(suffix, area->proof_suffix)) {
        char *first = entry->files.items[0];
        entry->files.items[0] = entry->files.items[entry->files.count - 1];
        entry->files.items[entry->files.count - 1] = first;
    }
    AUTO_FREE char *use =
        S_ISREG(info.st_mode) && text_equal(suffix, CACHE_USE_SUFFIX) ? file_peek(path) : NULL;
    if (!use)
        return;
    entry->name = xstrndup(use, strcspn(use, "\n"));
    strlist_split(&entry->needs, use + strlen(entry->name), "\n");
}

static void list_area(struct cache_entries *entries, const char *root, const struct area *area)
{
    AUTO_FREE char *folder = path_join(root, area->folder);
    AUTO(strlist) names = {0};
    struct error unreadable; /* such an area has nothing that could be removed */
    if (is_real_folder(folder))
        dir_list(folder, &names, &unreadable);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(folder, names.items[i]);
        AUTO_FREE char *stem =
            xasprintf("%s/%.*s", folder, (int)strcspn(names.items[i], "."), names.items[i]);
        if (!i || !text_equal(entries->items[entries->count - 1].path, stem))
            *ARRAY_PUSH(entries->items, entries->count) =
                (struct cache_entry){area->kind, xstrdup(stem), .is_note = area->is_note};
        add_file(&entries->items[entries->count - 1], area, path);
    }
}

static bool needs(const struct cache_entry *user, const struct cache_entry *other)
{
    for (size_t i = 0; i < user->needs.count; i++)
        if (path_within(user->needs.items[i], other->path))
            return true;
    return false;
}

static void pass_on_use(struct cache_entries *entries, const struct cache_entry *user)
{
    for (size_t i = 0; user->needs.count && i < entries->count; i++)
        if (entries->items[i].used < user->used && needs(user, &entries->items[i])) {
            entries->items[i].used = user->used;
            pass_on_use(entries, &entries->items[i]);
        }
}

static size_t place_of_kind(const char *kind)
{
    size_t place = 0;
    while (!text_equal(areas[place].kind, kind))
        place++;
    return place;
}

static int compare_entries(const void *first, const void *second)
{
    const struct cache_entry *a = first, *b = second;
    return !text_equal(a->kind, b->kind) ? COMPARE(place_of_kind(a->kind), place_of_kind(b->kind))
           : a->used != b->used          ? COMPARE(b->used, a->used)
                                         : strcmp(a->path, b->path);
}

struct cache_entries cache_entries_list(const struct cache *cache, double age_s)
{
    struct cache_entries entries = {0};
    for (size_t i = 0; i < COUNT_OF(areas); i++)
        list_area(&entries, cache->root, &areas[i]);
    for (size_t i = 0; i < entries.count; i++)
        pass_on_use(&entries, &entries.items[i]);
    AUTO_FREE char *trash = path_join(cache->root, TRASH);
    time_t now = time(NULL);
    for (struct cache_entry *entry = entries.items; entry != entries.items + entries.count; entry++)
        entry->goes = age_s == 0 || path_within(entry->path, trash) ||
                      (!entry->is_note && difftime(now, entry->used) >= age_s);
    array_sort(entries.items, entries.count, sizeof(*entries.items), compare_entries);
    return entries;
}

static void weigh_some(struct cache_entries *entries, struct disk_count *count, bool going)
{
    /* The files that roots share count for the one that needs no other. */
    for (int dependent = 0; dependent < 2; dependent++)
        for (size_t i = 0; i < entries->count; i++) {
            struct cache_entry *entry = &entries->items[i];
            if (entry->goes == going && (entry->needs.count > 0) == dependent)
                for (size_t file = 0; file < entry->files.count; file++)
                    entry->bytes += disk_count_add(count, entry->files.items[file]);
        }
}

void cache_entries_weigh(struct cache_entries *entries)
{
    AUTO(disk_count) count = {0};
    weigh_some(entries, &count, false);
    weigh_some(entries, &count, true);
}

/* Moves the file or folder at @path into the folder @bin. What cannot be moved there, as from
 * another file system or on a full one, is deleted where it is. */
static bool discard(const char *path, const char *bin, struct error *err)
{
    AUTO_FREE char *folder = path_dir(path);
    AUTO_FREE char *to = xasprintf("%s/%s-%s", bin, path_base(folder), path_base(path));
    return rename(path, to) == 0 || tree_remove(path, err);
}

static bool discard_chosen(const struct cache *cache, double age_s, const char *trash,
                           size_t *removed, struct error *err)
{
    AUTO(cache_entries) entries = cache_entries_list(cache, age_s);
    AUTO_FREE char *bin = xasprintf("%s/%s", trash, cache->run);
    struct error deleted_in_place;
    if (!is_real_folder(trash) && !tree_remove(trash, err))
        return false;
    if (dir_create(bin, &deleted_in_place))
        chmod(bin, S_IRWXU); /* roots hold set-user-ID programs */
    for (size_t i = 0; i < entries.count; i++) {
        const struct cache_entry *entry = &entries.items[i];
        if (!entry->goes || path_within(entry->path, trash))
            continue;
        for (size_t file = 0; file < entry->files.count; file++)
            if (!discard(entry->files.items[file], bin, err))
                return false;
        ++*removed;
    }
    for (size_t i = 0; age_s == 0 && i < COUNT_OF(areas); i++) {
        AUTO_FREE char *folder = path_join(cache->root, areas[i].folder);
        if (!text_equal(folder, trash) && !discard(folder, bin, err))
            return false;
    }
    return true;
}

/* The room that deleting @trash frees. Roots share files with those that stay. */
static uint64_t weigh_trash(const struct cache *cache, const char *trash)
{
    AUTO(disk_count) count = {0};
    AUTO_FREE char *roots = path_join(cache->root, "roots");
    disk_count_add(&count, roots);
    return disk_count_add(&count, trash);
}

bool cache_entries_remove(const struct cache *cache, double age_s, size_t *removed, uint64_t *bytes,
                          struct error *err)
{
    if (flock(cache->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        AUTO(notices) others = notices_read(cache->lock);
        AUTO_FREE char *who = waiting_describe(&others);
        return error_set(err, "another fpab is using %s%s; try again when it has finished",
                         cache->root, who);
    }
    AUTO_FREE char *trash = path_join(cache->root, TRASH);
    *removed = 0;
    bool ok = discard_chosen(cache, age_s, trash, removed, err);
    flock(cache->lock, LOCK_SH);
    if (ok && bytes && *removed)
        *bytes += weigh_trash(cache, trash);
    return ok && tree_remove(trash, err);
}

void cache_entries_release(struct cache_entries *entries)
{
    for (size_t i = 0; i < entries->count; i++) {
        free(entries->items[i].path);
        free(entries->items[i].name);
        strlist_release(&entries->items[i].files);
        strlist_release(&entries->items[i].needs);
    }
    free(entries->items);
}
