/* One run of one launch, inside the runner: a process group, and what is known of it so far.
 *
 * A child is first held: forked, but not yet running. turns.h then runs it to its end, while
 * task_watch.h may watch its processes. Last, child_report.h fills in its outcome. */
#pragma once

#include <sys/resource.h>

#include "analysis/base/index.h"
#include "harness/exec/counters.h"
#include "harness/exec/job.h"
#include "harness/sandbox/ready_view.h"
#include "harness/sandbox/refusals.h"

enum { OUTPUT_LIMIT_MIB = 256 };

enum child_state {
    CHILD_HELD,
    CHILD_RUNNING,
    CHILD_EXITED,
    CHILD_TIMED_OUT,
    CHILD_TOO_MUCH_OUTPUT
};

struct child_fds {
    int pidfd;
    int start;          /* a socket that starts the child, and brings back why an exec failed */
    int output, errors; /* files in memory that take its standard output and error */
    int io;             /* /proc/PID/io, which cannot be opened once the process has ended */
    int kill_pipe[2];   /* closing either end kills the group */
};

/* What the child's processes have used. */
struct child_usage {
    double waited_cpu_s;  /* by rusage, so only of processes that were waited for */
    double watched_cpu_s; /* of all processes that its task_watch has seen end */
    double kernel_s;
    double delay_s;        /* for which its threads waited for a CPU, summed */
    double idle_s;         /* for which its CPUs were idle during the run; 0 if not measured */
    double runner_cpu_s;   /* that the runner used during the run */
    double runner_delay_s; /* for which the runner waited for a CPU during the run */
    long max_rss_kib, switches;
    uint64_t bytes_read, bytes_written; /* by the first process and those that it waited for */
};

/* Returns the time by which waiting for a CPU made a run longer. @unused_s is the time of its CPUs
 * that the run did not use. The result includes the time for which other processes kept the runner
 * from serving the run or from noticing its end. */
double child_usage_delay(const struct child_usage *usage, double unused_s);

/* The processes that outlive the first one. Moments are values of the child's @wall_s. */
struct lingering {
    double since_s;  /* when the first process ended; 0 unless others have outlived it */
    double busy_s;   /* when they were last seen working */
    double looked_s; /* when their CPU time was last read */
    double cpu_s;    /* what was read then */
};

/* What a server's driver tells the runner through shared memory. */
struct driving {
    _Atomic pid_t
        helper;        /* the process group of the client or check, which pauses with the server */
    _Atomic bool done; /* the server is no longer needed */
};

/* A server is measured between two marks, which leave out its start-up and shutdown. Its driver
 * asks for one before and one after the client. The runner sets each once the server is idle, as a
 * server may listen before it has loaded its data, and may work on after its client has gone. */
struct serving {
    int requests;                  /* a socket from the driver; -1 unless the child is a server */
    const struct driving *driving; /* NULL unless the child is a server */
    bool asked;                    /* a request is waiting for the server to be idle */
    double asked_s;                /* the server's @wall_s when that request came */
    struct serving_mark {
        double cpu_s;     /* of the processes that are known */
        double counted_s; /* of all processes, by the tree clock */
        double wall_s, monotonic_s;
    } marks[2];
    int mark_count;
    double client_wall_s; /* exact unless the client was paused between turns */
};

/* What is noted only under JOB_TRACE, besides that which goes straight into the outcome. */
struct child_trace {
    struct refusals refusals;
    uint64_t home_bytes;       /* copied into its private home */
    struct note *home_failure; /* why that copying failed, or NULL */
    struct note *failed_stage; /* the first later process that printed an error and failed */
    /* For sharing.c: */
    struct index unique_names;  /* those of the outcome's struct sharing */
    struct strlist own_servers; /* addresses at which it has reached one of its own processes */
    bool has_listed_processes;
};

/* A zeroed child has not been forked. */
struct child {
    const struct launch *launch;
    const struct job *job;
    struct outcome *outcome;
    enum child_state state;
    pid_t pid;     /* of the first process, and of the group; 0 once all is reaped */
    bool killed;   /* the runner has killed it */
    bool ended;    /* the first process has ended */
    int status;    /* the wait status of that process */
    double wall_s; /* the time for which it has been allowed to run */
    struct child_fds fds;
    struct ready_view view;
    struct task_watch *watch; /* NULL unless ptrace follows it */
    struct counters counters;
    struct tree_clock clock;
    struct child_usage usage;
    double gauge_sum_ns; /* of its @gauge_count readings of the speed gauge in turns.c */
    size_t gauge_count;
    struct lingering linger;
    struct serving serving;
    struct child_trace trace;
    struct timespec held_at;    /* by the clock that dates files */
    struct file_end *file_ends; /* see child_note_file_ends(); may be NULL */
};

/* A process or a thread of a child that ptrace follows. */
struct watched_task {
    pid_t pid;
    struct child *child;
    struct call call; /* the system call that it is in, under JOB_TRACE or in an emulated view */
    bool is_edited;   /* the emulation has changed that call's arguments */
    bool is_process;  /* the members below are kept only for a process */
    char *program;
    size_t error_bytes;      /* the size of the child's standard error when this process started */
    uint64_t sent;           /* a bit for each signal from another process or from a closed pipe */
    int fault;               /* the last signal that a fault raised, or 0 */
    size_t timer_signals;    /* how many signals its timers have raised */
    double fault_s, timer_s; /* its CPU time at the last fault, and at the last timer's signal */
};

/* Forks the first process and opens its counters. The child borrows @launch, @job and @outcome.
 * Even after a failure it needs turns_end() and child_release(). */
bool child_hold(struct child *child, const struct launch *launch, const struct job *job,
                const struct pmu *pmu, struct outcome *outcome, struct error *err);
/* Lets the held @child execute its program. */
void child_start(const struct child *child);
/* Whether any of its processes is left. Unless it is watched, this reaps those that ended. */
bool child_has_processes(struct child *child);
/* Reads the bytes read and written, if @pid is the first process. Call it before @pid is reaped. */
void child_note_traffic(struct child *child, pid_t pid);
/* Adds what wait4() said about the process @pid to the child's usage. */
void child_account(struct child *child, pid_t pid, int status, const struct rusage *usage);
/* These kill and reap a child whose pid is not 0. turns_end() calls both. */
void child_kill(struct child *child);
void child_reap(struct child *child);
/* Whether the reaped @child passed a limit, ended with the wrong status, or was broken by the
 * sandbox or by its private home. */
bool child_failed(const struct child *child);
/* Returns a new note that says why @child failed. */
struct note *child_failure(const struct child *child);
void child_release(struct child *child);
