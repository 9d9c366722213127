/* Runs numbered jobs in parallel, each in a forked process. Whatever a job starts is killed when
 * the job ends, or when fpab does. */
#pragma once

#include <sched.h>

#include "analysis/base/error.h"

struct workers {
    size_t jobs;
    const cpu_set_t *cpus; /* the jobs share these, and as many run at once as there are CPUs */
    /* Called in the parent before each job, which is skipped on false. May be NULL. */
    bool (*is_wanted)(void *context, size_t job);
    /* Called in the child, so only its files and the text of its error come back. */
    bool (*work)(void *context, size_t job, struct error *err);
    /* Called in the parent as each job ends. @failure is NULL if the job succeeded. */
    void (*done)(void *context, size_t job, const struct error *failure);
    void *context;
    /* Called in the parent about ten times a second. May be NULL. */
    void (*tick)(void *context);
};

/* Fails on an interrupt or if it cannot fork, but not because a job has failed. */
bool workers_run(const struct workers *workers, struct error *err);
