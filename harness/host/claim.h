/* Claims on CPUs, which every fpab on the machine respects. */
#pragma once

#include <sched.h>

#include "analysis/base/error.h"
#include "harness/process/observer.h"

/* A claim covers the whole core, and ends with the process that holds it. */
struct claim {
    cpu_set_t cpus;
    cpu_set_t cores; /* each by its lowest CPU */
    int *locks;
    size_t lock_count;
};

/* Takes @count of @candidates for measuring, waiting until other runs leave that many. It
 * takes sibling threads only when no core is left. */
bool claim_exclusive(struct claim *claim, const cpu_set_t *candidates, size_t count,
                     const struct observer *observer, struct error *err);
/* Adds free cores of the same kind to such a claim, until it has @count CPUs or none is left. False
 * if it would have got more but for other runs. */
bool claim_more(struct claim *claim, const cpu_set_t *candidates, size_t count);
/* Takes, for building, every allowed CPU that nobody measures on. It may find none. */
void claim_shared(struct claim *claim);
/* The same, waiting until there is one. */
bool claim_for_building(struct claim *claim, const struct observer *observer, struct error *err);
/* The CPUs on which some run is measuring or building. */
cpu_set_t claim_survey(void);
void claim_release(struct claim *claim);
