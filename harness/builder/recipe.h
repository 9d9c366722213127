/* What goes into a build, and the hashes that tell whether a cached one still fits. */
#pragma once

#include "harness/builder/variant.h"
#include "harness/sandbox/home.h"
#include "harness/source/source.h"

struct build;

/* It only borrows. */
struct recipe {
    const struct target *target;
    const struct toolchain *toolchain;
    const struct fetched *source;
    const struct variant *variant;
    unsigned copy;                   /* tells apart the two builds of an A/A run */
    const struct build *const *uses; /* the open builds that it is linked to, directly or not */
    size_t use_count;
    const struct systems *systems;
};

/* A hash of all that affects the build, but for the target's secrets, since a study stores it. */
bool recipe_key(const struct recipe *recipe, char **key, struct error *err);
/* A hash of what else reaches it: those secrets, where tools are, and its libraries' builds. */
char *recipe_context(const struct recipe *recipe);
/* The private home of @build. One in a clean root has none, and sees nothing of the user's. */
struct home recipe_home(const struct recipe *recipe, const struct build *build);
/* Fills @env with all the variables that @build sees, but for the shim's. */
void recipe_env(const struct recipe *recipe, struct strlist *env, const struct build *build,
                const char *scratch, unsigned jobs);
