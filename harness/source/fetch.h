/* What the kinds of source share. Private to source.c and the fetch_*.c files. */
#pragma once

#include "harness/source/source.h"

struct fetch {
    const struct source *source;
    const char *suite_dir;
    const char *repositories;
    const struct cache *cache;
    const struct observer *observer;
    struct fetched *result; /* a fetcher sets the tree, the hash, and the version if it has one */
    bool has_alternative;   /* the target has another source to try */
    bool tampered;          /* the checksum was wrong */
    const char *form;       /* tells apart the trees that one file can give; may be NULL */
};

typedef bool fetcher(struct fetch *fetch, struct error *err);
fetcher fetch_archive, fetch_git, fetch_debian, fetch_srpm;

/* Fills the empty folder @scratch from @file, and names the folder in it that is the source. */
typedef bool unpacker(const struct fetch *fetch, const char *file, const char *scratch, char **root,
                      struct error *err);

/* Sets the tree to the cached one for the result's hash, unpacking @file if there is none. */
bool fetch_unpack(struct fetch *fetch, unpacker *unpack, const char *file, struct error *err);
/* Records that a newer source may exist, which could not be fetched for the reason in @why. */
void fetch_note_stale(const struct fetch *fetch, const char *why);
/* Whether the file at @path was written in the last day. */
bool fetch_is_fresh(const char *path);
