/* What this cache's latest build of each target and variant cost, from which the next is forecast.
 * A cost outlives its build, and is found without fetching the source or making a root. */
#pragma once

#include "harness/builder/build_spec.h"

struct build_cost {
    double cpu_s; /* unlike the wall time, it does not count a pause or a shared core */
    uint64_t bytes;
    char *build;    /* a folder that exists while the build is cached */
    char *root;     /* the clean root that it was made in, or NULL */
    char *compiled; /* its compiler cache, with which the next build may be much quicker, or NULL */
};

/* Stores the cost of the @build of @spec, which began at @started_s on clock_cpu_seconds(). What
 * the compiler cache saved counts too, since the next build may have to compile everything. A
 * failure is ignored. */
void build_cost_store(const struct build *build, const struct build_spec *spec, double started_s);
/* Fills the zeroed @cost. Returns false if no such build is remembered. */
bool build_cost_load(struct build_cost *cost, const struct cache *cache,
                     const struct target *target, const char *variant);
void build_cost_release(struct build_cost *cost);
