/* The folder that keeps downloads, unpacked sources, clean roots, builds and compiled files between
 * runs. It also holds derived suites, and the studies of a bisection that has no folder of its own.
 */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"
#include "harness/process/observer.h"

#define CACHE_COSTS "costs"       /* the area for what builds have cost */
#define CACHE_COMPILES "compiles" /* the area for the compiler's results */
#define CACHE_USE_SUFFIX ".used"  /* of the file that cache_note_use() writes beside an entry */

struct cache {
    char *root; /* absolute, without symbolic links */
    int lock;   /* shared among all fpabs that use the cache */
    char *run;  /* a text that is unique to this run of fpab */
};

#define CACHE_INIT                                                                                 \
    {                                                                                              \
        .lock = -1                                                                                 \
    }

/* Opens $XDG_CACHE_HOME/fpab, and keeps `fpab clean` away until it is released. */
bool cache_open(struct cache *cache, struct error *err);
/* Sets only the root of @cache, for a look at it. It creates nothing, so the root may not exist. */
bool cache_locate(struct cache *cache, struct error *err);
/* The path of an entry of @area ("sources", "builds"), named by the hash of @key. All entries of
 * an area have paths of the same length. */
char *cache_path(const struct cache *cache, const char *area, const char *key);
/* Notes for `fpab clean` that the entry at @path is being used now, under this @name. The entries
 * that hold the paths in @needs, which may be NULL, are kept for as long as this one is. */
void cache_note_use(const char *path, const char *name, const struct strlist *needs);
/* Whether @path lies in the cache but in none of its entries, such as an area's folder. */
bool cache_is_outside_entries(const struct cache *cache, const char *path);
/* Locks the entry at @path until *@lock is closed. While another process has the lock, this waits,
 * and tells @observer which fpab is @doing something, such as "unpacking this source". It fails on
 * an interrupt, or if the lock file cannot be made or locked. The caller must close *@lock even
 * then, unless it is -1. */
bool cache_lock(const char *path, int *lock, const char *doing, const struct observer *observer,
                struct error *err);
/* Like cache_lock(), but if another process has the lock, it succeeds and leaves *@lock at -1. */
bool cache_try_lock(const char *path, int *lock, struct error *err);
/* Does what redact_person() does, and writes "$CACHE", "$ROOT" and "$HOME" for the folders of the
 * cache, of a clean root and of a private home. */
char *cache_redact(const struct cache *cache, const char *text);
void cache_release(struct cache *cache);
