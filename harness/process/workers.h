/* Runs jobs in parallel, each in a forked process. Whatever a job starts ends with it, and
 * with us. */
#pragma once

#include <sched.h>

#include "analysis/base/error.h"

struct pool {
    size_t jobs;
    const cpu_set_t *cpus; /* where they run, one job for each at a time */
    /* Called here before each job, which is skipped unless it is wanted. NULL: all are. */
    bool (*is_wanted)(void *context, size_t job);
    /* Called in the child, so only its result and its files come back. */
    bool (*work)(void *context, size_t job, struct error *err);
    /* Called here as each job ends. @failure is NULL if it succeeded. */
    void (*done)(void *context, size_t job, const struct error *failure);
    void *context;
    /* Called here about ten times a second. May be NULL. */
    void (*tick)(void *context);
};

/* A failed job does not fail the pool; an interrupt does. */
bool pool_run(const struct pool *workers, struct error *err);
