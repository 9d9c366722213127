/* Locks on CPUs, by which the fpab processes on a machine keep off the CPUs that others measure on.
 * Any number of those processes may build on the same CPU. The functions that wait fail only on an
 * interrupt. */
#pragma once

#include <sched.h>

#include "analysis/base/error.h"
#include "harness/process/observer.h"

/* A claim locks whole cores until it is released or its process ends. Zeroed, it is empty. */
struct claim {
    cpu_set_t cpus;
    cpu_set_t cores; /* each is named by its lowest CPU */
    int *locks;
    size_t lock_count;
};

/* Takes @count of @candidates for measuring, waiting until other runs leave that many. It
 * takes sibling threads only when no core is left. */
bool claim_exclusive(struct claim *claim, const cpu_set_t *candidates, size_t count,
                     const struct observer *observer, struct error *err);
/* Adds free cores to the exclusive @claim, which must not be empty, until it has @count CPUs or no
 * core is left. It takes only cores of the kind that it has, and never waits. Returns false if
 * other runs hold cores that it would have taken. The claim keeps what it got even then. */
bool claim_more(struct claim *claim, const cpu_set_t *candidates, size_t count);
/* Takes, for building, every allowed CPU that nobody measures on. It may find none. */
void claim_shared(struct claim *claim);
/* Calls claim_shared() until that finds at least one CPU. */
bool claim_for_building(struct claim *claim, const struct observer *observer, struct error *err);
/* Returns the CPUs on which some run is measuring or building. */
cpu_set_t claim_busy_cpus(void);
void claim_release(struct claim *claim);
