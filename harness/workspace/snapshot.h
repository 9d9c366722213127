/* What a folder held, so that changes to it can be found without reading any file. */
#pragma once

#include <sys/types.h>
#include <time.h>

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"

/* A file or a folder. Only snapshot.c changes it. */
struct snapshot_node {
    char *name;
    struct snapshot_node *parent;
    struct snapshot_node *children; /* sorted */
    size_t count;
    ino_t inode;
    off_t size;
    uint64_t disk_bytes;
    struct timespec modified, changed;
    mode_t mode;
    /* These two stay set, even if the change is undone. */
    bool was_changed; /* it was among the changes that were found */
    bool was_written; /* that, or anything was done in it or below it, however briefly */
    /* What the next search must look at: */
    bool must_look, must_look_below;
    bool has_shared; /* a file in this folder can be written through a name elsewhere */
    int watch;       /* of inotify; negative if it has none */
};

struct snapshot;

/* Records all that is below @root. What cannot be examined counts as absent. If @root is a copy
 * of the folder of an @original, that must be freed last. Otherwise @original is NULL. */
struct snapshot *snapshot_new(const char *root, const struct snapshot *original);
/* Accepts NULL. */
void snapshot_free(struct snapshot *snapshot);
const struct snapshot_node *snapshot_top(const struct snapshot *snapshot);
/* Whether anything in it was changed after @moment. */
bool snapshot_is_newer(const struct snapshot *snapshot, struct timespec moment);
/* Adds the paths, relative to the root, that are new, gone or changed. If a folder is added, the
 * paths below it are not. Unless @thorough, it skips the folders in which the kernel saw nothing
 * happen. */
bool snapshot_find_changes(struct snapshot *snapshot, bool thorough, struct strlist *paths,
                           struct error *err);
/* Records the present state of a changed path, unless the path is new. */
void snapshot_update(struct snapshot *snapshot, const char *relative);

/* Makes the kernel report on this one file, as it does on every folder. */
void snapshot_watch_file(struct snapshot *snapshot, const char *relative);
/* Takes in what the kernel has reported. That is one system call if it is nothing. */
void snapshot_take_reports(struct snapshot *snapshot);
/* Whether the reports and searches so far have shown any writing to that path, or below it. */
bool snapshot_was_written(struct snapshot *snapshot, const char *relative);
