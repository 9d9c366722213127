/* The cores on which an fpab measures, and off which all other fpab processes on the machine keep.
 * build_share.h is the builds' side of this. The functions that wait tell their observer for whom,
 * and fail only on an interrupt. */
#pragma once

#include "analysis/base/error.h"
#include "harness/host/core_locks.h"

/* A claim locks whole cores until it is released or its process ends. Zeroed, it is empty. */
struct claim {
    cpu_set_t cpus;
    struct core_locks locks;
};

/* Takes @count of @candidates for the empty @claim. It takes free cores first, then asks builds to
 * leave theirs, and takes sibling threads only when no such core is left. Otherwise it waits for
 * its turn. */
bool claim_exclusive(struct claim *claim, const cpu_set_t *candidates, size_t count,
                     const struct observer *observer, struct error *err);
/* Adds cores of @candidates, until @claim has @count CPUs or all their cores. Without @wait it
 * takes only those that are free. With @wait it may exchange the CPUs that it had. */
bool claim_more(struct claim *claim, const cpu_set_t *candidates, size_t count, bool wait,
                const struct observer *observer, struct error *err);
/* Whether another fpab waits to measure or to build on one of the cores. */
bool claim_is_wanted(const struct claim *claim);
/* Gives up the cores that have none of the CPUs to @keep. */
void claim_shrink(struct claim *claim, const cpu_set_t *keep);
/* Returns the CPUs on which some run is measuring or building. */
cpu_set_t claim_busy_cpus(void);
void claim_release(struct claim *claim);
