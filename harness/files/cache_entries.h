/* What the cache holds, and its removal. An entry is all files of an area whose names are the same
 * up to the first dot, such as a build with its kept copy and its lock. */
#pragma once

#include <time.h>

#include "harness/files/cache.h"

struct cache_entry {
    const char *kind; /* such as "root" or "build" */
    char *path;       /* without a suffix */
    char *name;       /* what cache_note_use() was told; NULL if it never was */
    struct strlist files;
    struct strlist needs;
    time_t used;    /* when it, or an entry that needs it, was last used */
    bool is_note;   /* it is a few bytes that stay useful, and so never grows old */
    bool goes;      /* it has been chosen for removal */
    uint64_t bytes; /* 0 until cache_entries_weigh() */
};

struct cache_entries {
    struct cache_entry *items;
    size_t count;
};

/* Lists the entries, each kind together and the most recently used first. It chooses those that
 * have not been used for @age_s, or with 0 all of them. It follows no symbolic link. */
struct cache_entries cache_entries_list(const struct cache *cache, double age_s);
/* Fills in the sizes. A file that several entries share counts once, and for an entry that stays if
 * there is one. The sizes of the chosen entries thus add up to what their removal frees. */
void cache_entries_weigh(struct cache_entries *entries);
/* Removes what cache_entries_list() chooses for @age_s from the open @cache. It fails, and removes
 * nothing, if another fpab is using the cache. Each entry leaves at once and whole, so another fpab
 * may start while their files are still being deleted. Sets *@removed to their number, and adds the
 * room that was freed to *@bytes unless that is NULL. */
bool cache_entries_remove(const struct cache *cache, double age_s, size_t *removed, uint64_t *bytes,
                          struct error *err);
void cache_entries_release(struct cache_entries *entries);
