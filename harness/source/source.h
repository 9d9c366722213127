/* Gets a target's source, from the first alternative that this machine can use. */
#pragma once

#include "harness/files/cache.h"
#include "harness/suite/suite.h"

struct fetched {
    struct source_record record;
    char *tree; /* the unpacked source, to be copied and never changed */
};

/* Catches, before anything is fetched, a target whose only source is a file that is missing. */
bool source_check(const struct target *target, struct error *err);
/* A wrong checksum fails at once, without trying the other alternatives. @repositories
 * is another release's sources.list, which is tried before the system's; or NULL. */
bool source_fetch(struct fetched *fetched, const struct target *target, const char *repositories,
                  const struct cache *cache, const struct observer *observer, struct error *err);
void fetched_release(struct fetched *fetched);
