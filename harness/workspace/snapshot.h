/* What a folder held, so that changes to it can be found without reading any file. */
#pragma once

#include <time.h>

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"

struct snapshot;

/* Records all that is below @root. What cannot be examined counts as absent. */
struct snapshot *snapshot_new(const char *root);
/* Accepts NULL. */
void snapshot_free(struct snapshot *snapshot);
/* Whether anything in it was changed after @moment. */
bool snapshot_is_newer(const struct snapshot *snapshot, struct timespec moment);
/* Adds the paths, relative to the root, that are new, gone or changed. If a folder is added, the
 * paths below it are not. Unless @thorough, it skips the folders in which the kernel saw nothing
 * happen. */
bool snapshot_find_changes(struct snapshot *snapshot, bool thorough, struct strlist *paths,
                           struct error *err);
/* Records the present state of a changed path, unless the path is new. */
void snapshot_update(struct snapshot *snapshot, const char *relative);
