/* One run of a workload: a process group that is forked, held, released, counted and reaped. */
#pragma once

#include <sys/resource.h>

#include "harness/exec/counters.h"
#include "harness/exec/job.h"

enum child_state { CHILD_HELD, CHILD_RUNNING, CHILD_EXITED, CHILD_TIMED_OUT, CHILD_FLOODED };

struct child {
    const struct launch *launch;
    enum child_state state;
    pid_t pid; /* also the group's; 0 once all is reaped */
    int pidfd;
    int gate; /* releases it, and brings back why an exec failed */
    int output;
    int errors;
    int lifeline[2];
    struct counters counters;
    bool keep_output;
    double timeout_s;
    double wall_s; /* the time for which it was let run */
    int status;
    double cpu_s;
    double kernel_s;
    double max_rss_kib;
    double switches;
};

#define CHILD_INIT                                                                                 \
    {                                                                                              \
        .pidfd = -1, .gate = -1, .output = -1, .errors = -1, .lifeline = { -1, -1 }                \
    }

/* Forks it and opens its counters. It runs nothing until child_resume(). */
bool child_hold(struct child *child, const struct launch *launch, const struct job *job,
                const struct pmu *pmu, struct error *err);
/* With @traced, it will stop for its tracer at each call that opens a file, maps code or changes
 * its group. */
void child_resume(struct child *child, bool traced);
void child_pause(const struct child *child);
/* Waits up to @seconds for its end, or for @also to be readable, and applies the limits. Fails
 * only if @abandon becomes readable. */
bool child_wait(struct child *child, double seconds, int also, int abandon);
/* Takes what wait4() said about one process of the group. */
void child_account(struct child *child, pid_t pid, int status, const struct rusage *usage);
/* Kills what is left of the group, and reaps it. */
void child_reap(struct child *child);
/* Whether it has been reaped, and did anything but exit with 0. */
bool child_failed(const struct child *child);
/* Slow, so it is called when nothing is being timed. */
void child_report(struct child *child, struct outcome *outcome);
void child_release(struct child *child);
