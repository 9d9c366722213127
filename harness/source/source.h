/* Fetches a target's source into the cache: a folder, an archive, a commit or a source package. */
#pragma once

#include "harness/files/cache.h"
#include "harness/suite/suite.h"

struct fetched {
    struct source_record record;
    char *tree; /* the unpacked source, which must be copied and never changed */
};

/* Fails if @target's only source is a local file or folder that is missing. It fetches nothing. */
bool source_check(const struct target *target, struct error *err);
/* Tries @target's sources in turn, and fills @fetched from the first that works. A wrong checksum
 * fails at once. @repositories are those of a clean root of another release, or NULL. A source
 * package is looked for there first, and then in this system's repositories. */
bool source_fetch(struct fetched *fetched, const struct target *target, const char *repositories,
                  const struct cache *cache, const struct observer *observer, struct error *err);
void fetched_release(struct fetched *fetched);
