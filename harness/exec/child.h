/* One run of a workload: a process group that is forked, held, released, counted and reaped. */
#pragma once

#include <sys/resource.h>

#include "harness/exec/counters.h"
#include "harness/exec/gauge.h"
#include "harness/exec/job.h"
#include "harness/exec/serving.h"
#include "harness/exec/tree_clock.h"
#include "harness/sandbox/ready_view.h"
#include "harness/sandbox/refusals.h"

enum child_state { CHILD_HELD, CHILD_RUNNING, CHILD_EXITED, CHILD_TIMED_OUT, CHILD_FLOODED };

/* By the child's wall time. */
struct lingering {
    double since_s; /* 0 unless processes have outlived the first */
    double busy_s;  /* when they were last seen at work */
    double looked_s;
    double cpu_s; /* theirs at that look */
};

struct child {
    const struct launch *launch;
    const struct job *job;
    struct outcome *outcome; /* takes what is seen while it runs */
    struct tracer *tracer;   /* NULL unless it is followed */
    /* If it is a server: the group of its client while there is one, which stops and goes on with
     * it. */
    const _Atomic pid_t *client;
    enum child_state state;
    pid_t pid; /* also the group's; 0 once all is reaped */
    int pidfd;
    int gate; /* releases it, and brings back why an exec failed */
    int output;
    int errors;
    int traffic; /* its counts of bytes in /proc, which cannot be opened once it has ended */
    int lifeline[2];
    struct timespec held_at;    /* by the clock of files */
    struct file_end *file_ends; /* for each of its launch's written files, or NULL */
    struct serving serving;
    struct ready_view view;
    struct counters counters;
    struct tree_clock clock;
    struct lingering linger;
    struct gauge gauge;
    /* During a trace: */
    struct refusals refusals;
    uint64_t home_bytes; /* copied into its private home */
    struct note *home_failure;
    struct note *failed_stage; /* the first process that printed an error and failed */

    bool killed;   /* by us */
    double wall_s; /* the time for which it was let run */
    bool ended;    /* its first process has, with this status: */
    int status;
    double waited_cpu_s; /* by rusage */
    double traced_cpu_s;
    double delay_s;      /* summed over its tasks */
    double idle_s;       /* of its CPUs meanwhile, where that is known */
    double runner_cpu_s; /* that the runner used meanwhile */
    double kernel_s;
    double max_rss_kib;
    double switches;
    double bytes_read, bytes_written; /* by its first process and those that it waited for */
};

#define CHILD_INIT                                                                                 \
    {                                                                                              \
        .pidfd = -1, .gate = -1, .output = -1, .errors = -1, .traffic = -1,                        \
        .serving.requests = -1, .clock = TREE_CLOCK_INIT, .view = READY_VIEW_INIT, .lifeline = {   \
            -1,                                                                                    \
            -1                                                                                     \
        }                                                                                          \
    }

/* Forks it and opens its counters. It runs nothing until child_resume(). */
bool child_hold(struct child *child, const struct launch *launch, const struct job *job,
                const struct pmu *pmu, struct outcome *outcome, struct error *err);
void child_resume(struct child *child);
void child_pause(const struct child *child);
/* Waits up to @seconds for the end of its first process, or for work for its tracer, and applies
 * the limits. Fails only if @abandon becomes readable. */
bool child_wait(struct child *child, double seconds, int abandon);
/* Reaps what has ended, and tells whether anything is left. */
bool child_has_processes(struct child *child);
/* Call it before it runs, so that what it appends to a file can be told from what was there. */
void child_note_file_ends(struct child *child);
/* Call it for each process that has ended, before that is reaped. */
void child_note_traffic(struct child *child, pid_t pid);
/* Takes what wait4() said about one process of the group. */
void child_account(struct child *child, pid_t pid, int status, const struct rusage *usage);
/* Kills what is left of the group, and reaps it. */
void child_reap(struct child *child);
/* Whether it has been reaped, and did anything but exit as it must. */
bool child_failed(const struct child *child);
/* Why it did. The note is the caller's. */
struct note *child_failure(const struct child *child);
/* Slow, so it is called when nothing is being timed. */
void child_report(struct child *child);
/* A part of that: sets the hash of its output, and its products. On failure errno tells why. */
bool child_collect_products(struct child *child);
void child_release(struct child *child);
