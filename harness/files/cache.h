/* The folder that keeps downloads, unpacked sources, clean roots and builds between runs. */
#pragma once

#include "analysis/base/error.h"
#include "harness/process/observer.h"

struct cache {
    char *root; /* absolute, without symbolic links */
    int lock;
    char *run; /* names this run of fpab */
};

#define CACHE_INIT                                                                                 \
    {                                                                                              \
        .lock = -1                                                                                 \
    }

/* Opens $XDG_CACHE_HOME/fpab, and keeps `fpab clean` away until it is released. */
bool cache_open(struct cache *cache, struct error *err);
/* Fails if another fpab is using it. */
bool cache_empty(const struct cache *cache, struct error *err);
/* The path of an entry of @area ("sources", "builds"), named by the hash of @key. All entries of
 * an area have paths of the same length. */
char *cache_path(const struct cache *cache, const char *area, const char *key);
/* Whether @path lies in the cache but in none of its entries, as one above a workspace does. */
bool cache_is_stray(const struct cache *cache, const char *path);
/* Takes the entry at @path for this process, until *@lock is closed. If another has it, waits,
 * or without @wait succeeds with *@lock at -1. */
bool cache_lock(const char *path, int *lock, bool wait, struct error *err);
/* @text with "$CACHE" for the cache's folder and "$ROOT" for a clean root's, and without
 * secrets and this user's name and paths. */
char *cache_redact(const struct cache *cache, const char *text);
void cache_release(struct cache *cache);
