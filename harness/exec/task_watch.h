/* Follows every process and thread of a job's children through ptrace. Nothing else shows how a
 * process ended whose parent hides that, or the CPU time of a process that nobody waits for.
 *
 * In a timed run it stops a process only where that forks, calls exec or gets a signal, on all
 * sides alike. SIGPIPE, SIGTERM and signals from other processes are ordinary ends. SIGKILL is an
 * ordinary end only if the workload sends it, and is otherwise taken for a lack of memory or a
 * limit. */
#pragma once

#include "harness/exec/child.h"

struct task_watch {
    int signals; /* readable when task_watch_serve() has work; -1 until a child is followed */
    struct child *children; /* borrowed: all children of the job */
    size_t child_count;
    struct watched_task *tasks;
    size_t count;
};

/* Follows the held @child from now on. Where ptrace is refused, the child's watch stays NULL. */
void task_watch_follow(struct task_watch *watch, struct child *child);
/* Resumes stopped tasks, and reaps those that have ended. @current is having its turn. */
void task_watch_serve(struct task_watch *watch, struct child *current);
/* Whether any task of @child is left. */
bool task_watch_has(const struct task_watch *watch, const struct child *child);
/* Sends @signal to those of @child's processes that have left its process group. */
void task_watch_signal_outside_group(const struct task_watch *watch, const struct child *child,
                                     int signal);
/* Kills @child's tasks, and returns when they are gone. */
void task_watch_end(struct task_watch *watch, struct child *child);
void task_watch_release(struct task_watch *watch);
