/* All that goes into one build, and the hashes that tell whether a cached build still fits. This
 * file is unrelated to the recipes of suite/pack.h, which are suites. */
#pragma once

#include "harness/builder/variant.h"
#include "harness/sandbox/home.h"
#include "harness/source/source.h"

struct build;

/* All members are borrowed. */
struct build_spec {
    const struct target *target;
    const struct toolchain *toolchain;
    const struct fetched *source;
    const struct variant *variant;
    unsigned copy;                   /* tells apart the builds of sides that are alike */
    const struct build *const *uses; /* the open builds that it is linked to, directly or not */
    size_t use_count;
    const struct systems *systems;
};

/* Sets *@key to a hash of all that affects the build, except the target's secrets. A study stores
 * the key, and can be resumed only while the key stays the same. */
bool build_spec_key(const struct build_spec *spec, char **key, struct error *err);
/* Returns a hash of what else reaches the build: the secrets, where tools are, and which run of
 * fpab built its libraries. A cached build is made again when this changes. */
char *build_spec_context(const struct build_spec *spec);
/* False if the build reads nothing but its source and its root, which are both in the key. */
bool build_spec_needs_trace(const struct build_spec *spec);
/* Returns the private home of @build. A build in a clean root gets a zeroed one. */
struct home build_spec_home(const struct build_spec *spec, const struct build *build);
/* Fills @env with all variables that @build sees, except the shim's. They turn ccache off,
 * since the shim has its own cache. @scratch
 * is the build's TMPDIR. */
void build_spec_env(const struct build_spec *spec, struct strlist *env, const struct build *build,
                    const char *scratch, unsigned jobs);
