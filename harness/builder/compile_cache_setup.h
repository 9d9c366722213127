/* Chooses the compiler cache of a build. shim/compile_cache.h says what such a cache does. */
#pragma once

#include "harness/builder/build.h"
#include "harness/shim/compile_cache.h"

/* Returns the path of the cache's entry for the compiler's results. All builds of a target's name
 * with the same variant's flags share it, whatever their commit. */
char *compile_cache_folder(const struct build *build, const struct build_spec *spec);
/* Creates that folder, notes its use for `fpab clean`, and describes it in the zeroed @cache. */
bool compile_cache_setup(struct compile_cache *cache, const struct build *build,
                         const struct build_spec *spec, struct error *err);
