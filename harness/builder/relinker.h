/* Gives all the builds under a target's sides a fresh layout. */
#pragma once

#include <sched.h>

#include "harness/builder/stack.h"

struct relinker {
    struct layer **layers; /* each once, although sides may share a library */
    size_t count;
    uint64_t seed;
    bool failed;
    struct error failure;
};

struct relinker relinker_for(const struct side *sides, size_t count);
/* Links in parallel, on our @own CPUs and any idle ones. A failed link only sets @failed. */
bool relinker_draw(struct relinker *relinker, uint64_t seed, const cpu_set_t *own,
                   struct error *err);
/* Puts the default links back. */
bool relinker_restore(const struct relinker *relinker, struct error *err);
void relinker_release(struct relinker *relinker);
