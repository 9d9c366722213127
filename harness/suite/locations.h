/* Where a study's suites are. The cache remembers that, since the study must not tell. */
#pragma once

#include "analysis/base/strlist.h"
#include "harness/files/cache.h"

void locations_write(const struct cache *cache, const char *study_dir, const struct strlist *paths);
void locations_read(const struct cache *cache, const char *study_dir, struct strlist *paths);
/* Unless all the @suites, as the study names them, are found from here, takes the cache's paths. */
void locations_mend(const char *study_dir, struct strlist *suites);
