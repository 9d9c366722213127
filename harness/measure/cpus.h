/* Sets of CPUs, and claims on them that every fpab on the machine respects. */
#pragma once

#include <sched.h>

#include "analysis/base/error.h"
#include "harness/system/observer.h"

/* As in "0,2-3". */
bool cpus_parse(cpu_set_t *set, const char *list);
/* The list in a file of /sys; empty if there is none. */
cpu_set_t cpus_read(const char *path);
char *cpus_format(const cpu_set_t *set);
/* The highest @count of @set. */
cpu_set_t cpus_take(const cpu_set_t *set, size_t count);
cpu_set_t cpus_allowed(void);
/* Pins this process, and reads the mask back: the kernel silently drops what a cpuset forbids. */
bool cpus_pin(const cpu_set_t *set, struct error *err);
/* Whether this process could be pinned to all of @set. */
bool cpus_check(const cpu_set_t *set, struct error *err);
/* Where fpab may measure: the user's @list, or with NULL the isolated and the allowed CPUs. */
cpu_set_t cpus_candidates(const char *list);

/* A claim covers the whole core, and ends with the process that holds it. */
struct claim {
    cpu_set_t cpus;
    cpu_set_t cores; /* each by its lowest CPU */
    int *locks;
    size_t lock_count;
};

#define CLAIM_WAIT_NOTE "another fpab is using CPU"

/* Takes @count of @candidates for measuring, waiting until other runs leave that many. */
bool claim_exclusive(struct claim *claim, const cpu_set_t *candidates, size_t count,
                     const struct observer *observer, struct error *err);
/* Takes, for building, every allowed CPU that nobody measures on. It may find none. */
void claim_shared(struct claim *claim);
/* The CPUs on which some run is measuring or building. */
cpu_set_t claim_survey(void);
void claim_release(struct claim *claim);
