/* The cache remembers where each study's suites are. The study itself must not hold those paths,
 * because it is shared with others. */
#pragma once

#include "analysis/base/strlist.h"
#include "harness/files/cache.h"

/* Remembers the suites at @paths for the study in @study_dir. If that cannot be stored, a later
 * command asks the user to name them. */
void locations_write(const struct cache *cache, const char *study_dir, const struct strlist *paths);
/* Adds the remembered suites, if there are any, to @paths. */
void locations_read(const struct cache *cache, const char *study_dir, struct strlist *paths);
/* Returns the folders in which the study's suites may be: as the cache remembers them, as the study
 * names its @suites, or the current folder. The caller releases the list. */
struct strlist locations_suite_folders(const struct cache *cache, const char *study_dir,
                                       const struct strlist *suites);
/* Returns the real path of a recipe's @location, from the first of those @folders that has it; or
 * NULL. The caller frees it. */
char *locations_find_local(const char *location, const struct strlist *folders);
/* @suites holds the names that the study gives its suites. Unless all of them can be found from the
 * current folder, they are replaced by the remembered paths, if there are any. */
void locations_resolve(const char *study_dir, struct strlist *suites);
