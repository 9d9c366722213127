/* Roughly how long the roots and builds that a study lacks will take, and how much disk, and how
 * long measuring will take.
 *
 * A build is judged by the best fact that is at hand: what it last cost in this cache, the size of
 * its source, or the size of the installed package. docs/roots.md says how well that works. */
#pragma once

#include "harness/sides/origin.h"

struct span {
    double low, high;
};

/* Zeroed, it has nothing to make. */
struct forecast {
    size_t roots;        /* clean roots of a release */
    size_t dependencies; /* targets whose build dependencies must be installed */
    size_t builds;
    struct span wait_s; /* for roots, on which more cores save nothing */
    struct span cpu_s;  /* for builds */
    struct span bytes;
};

/* Adds the build @variant of @target, whose source is in @tree. That is NULL if it has not been
 * fetched. */
void forecast_add_build(struct forecast *forecast, const struct cache *cache,
                        const struct target *target, const char *variant, const char *tree);
/* Forecasts all that @supply must make for the sides @variants, before anything is fetched. It
 * takes a build as cached if the latest one of that recipe is, though its source may have changed.
 * With @due_only it leaves out the targets for which supply->may_start() says no. */
struct forecast forecast_of_suite(const struct supply *supply, const struct cache *cache,
                                  const struct strlist *variants, bool due_only);
/* Returns new sentences for the user. They warn if the cache's disk may be too small. */
char *forecast_describe(const struct forecast *forecast, const struct cache *cache);
/* Tells @observer the forecast, unless it has nothing to make. Fails, with the remedy, if the disk
 * has not even half the room of the lowest estimate. */
bool forecast_announce(const struct forecast *forecast, const struct cache *cache,
                       const struct observer *observer, struct error *err);

/* Returns a new sentence on how long @plan will measure @workloads, of which the first has @run_s
 * for one run of one side, and @lanes. Nothing is known of the others. */
char *forecast_measuring(const struct plan *plan, double run_s, size_t lanes, size_t workloads);
/* Whether that first workload will need longer than the plan's time limit. */
bool forecast_overruns(const struct plan *plan, double run_s, size_t lanes);
