/* Follows every process and thread of a job's runs through ptrace. Nothing else shows how a process
 * ended that its parent hides, or the CPU time of one that nobody waits for.
 *
 * It stops a process only where it forks, calls exec or gets a signal, on both sides alike.
 * SIGPIPE, SIGTERM and signals from other processes are ordinary ends. SIGKILL is one only if the
 * workload sent it, and is otherwise taken for a lack of memory or a limit. */
#pragma once

#include "harness/exec/child.h"
#include "harness/ptrace/tracee.h"

/* A process or a thread. */
struct task {
    pid_t pid;
    struct child *child;
    struct call call; /* that it is in, during a trace */
    bool is_process;  /* only then does the rest count */
    char *program;
    size_t error_bytes; /* that its run had printed when it started */
    uint64_t sent;      /* the signals that it got from others, or from a closed pipe, as bits */
    int fault;          /* the last that a fault raised, and the CPU time at which it came: */
    double fault_s;
    size_t timer_signals; /* and the CPU time at which the last of them came: */
    double timer_s;
};

struct tracer {
    int signals; /* readable when some task waits for us */
    struct child *children;
    size_t child_count;
    struct task *tasks;
    size_t count;
};

/* For the @count held or running @children of one job. */
struct tracer tracer_for(struct child *children, size_t count);
/* Follows the held @child from now on, if this machine allows that. */
void tracer_seize(struct tracer *tracer, struct child *child);
/* Lets stopped tasks go on, and reaps those that have ended. @current is having its turn. */
void tracer_serve(struct tracer *tracer, struct child *current);
/* Sends @signal to those of @child's processes that have left its group. */
void tracer_signal_strays(const struct tracer *tracer, const struct child *child, int signal);
/* Kills @child's tasks, and returns when they are gone. */
void tracer_end(struct tracer *tracer, struct child *child);
void tracer_release(struct tracer *tracer);
