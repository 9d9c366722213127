/* The process that starts every workload. It is apart from the harness for three reasons: it
 * stays small, and a child's peak memory starts at its parent's; Ctrl-Z does not reach it, so a
 * pair is never torn; and it outlives a killed harness long enough to kill the workloads. */
#pragma once

#include <sys/types.h>

#include "harness/exec/job.h"

struct runner {
    pid_t pid;
    int socket;
};

#define RUNNER_INIT                                                                                \
    {                                                                                              \
        .socket = -1                                                                               \
    }

/* Something that watches a job's processes from the harness. */
struct job_hooks {
    /* Launch number @launch has been forked, and will not exec before this returns. */
    void (*held)(void *context, size_t launch, pid_t pid);
    /* Works for a while, and returns at the latest soon after @socket is readable. */
    void (*poll)(void *context, int socket);
    void *context;
};

/* Call it early: the runner is a fork, and keeps whatever is open. */
bool runner_start(struct runner *runner, struct error *err);
/* A workload's failure is in its outcome. This fails on an interrupt, or if the runner does. */
bool runner_run(struct runner *runner, const struct job *job, const struct job_hooks *job_hooks,
                struct reply *reply, struct error *err);
/* Returns once no workload is left. */
void runner_release(struct runner *runner);
