/* The process that starts every workload. It is apart from the harness for three reasons: it
 * stays small, and a child's peak memory starts at its parent's; Ctrl-Z does not reach it, so a
 * pair is never torn; and it outlives a killed harness long enough to kill the workloads. */
#pragma once

#include <sched.h>
#include <sys/types.h>

#include "harness/exec/counters.h"
#include "harness/exec/job.h"

#define RUNNER_COMMAND "__runner"

/* Lets the harness watch a job's processes while they run, as a sampler does. */
struct job_hooks {
    /* Launch number @launch has been forked, and will not exec before this returns. */
    void (*held)(void *context, size_t launch, pid_t pid);
    /* Works for a while, and returns at the latest soon after @socket is readable. */
    void (*poll)(void *context, int socket);
    void *context;
};

struct runner;

/* What a runner does. It is a table so that tests can stand in for the process. A runner has one
 * job at a time, so each call of @send is followed by one of @receive. */
struct runner_ops {
    /* Starts @job, and returns at once. @hooks may be NULL, and must be given to @receive too. */
    bool (*send)(struct runner *runner, const struct job *job, const struct job_hooks *hooks,
                 struct error *err);
    /* Waits until one of the @count @runners has ended its job, and sets *@first to its place. */
    bool (*await_any)(struct runner *const *runners, size_t count, size_t *first,
                      struct error *err);
    /* Kills the processes of a job without hooks, unless it has ended. @receive may then fail. */
    void (*abandon)(struct runner *runner);
    /* Waits for the end of the job, and fills the zeroed @reply. */
    bool (*receive)(struct runner *runner, const struct job_hooks *hooks, struct reply *reply,
                    struct error *err);
    /* Does passes_plan() on @cpus, or with NULL wherever fpab is running. */
    bool (*plan_passes)(struct passes *passes, const cpu_set_t *cpus, const struct strlist *events,
                        const char *always, struct error *err);
    /* Starts another runner, so that one more pair can run at the same time (see pair/lanes.h). Its
     * workloads see the @folders as mounts_replace() arranges them. @lane needs runner_release()
     * even after a failure. */
    bool (*add_lane)(const struct runner *first, struct runner *lane, const struct strlist *folders,
                     struct error *err);
    void (*stop)(struct runner *runner);
};

/* Zero-initialised is not started. */
struct runner {
    const struct runner_ops *ops;
    pid_t pid;
    int socket;
};

/* Call it early: the runner is a fork, and keeps whatever is open. */
bool runner_start(struct runner *runner, struct error *err);
/* Runs @job and fills the zeroed @reply. @hooks may be NULL. A workload's failure is in its
 * outcome, so this fails only on an interrupt or if the runner itself does. */
bool runner_run(struct runner *runner, const struct job *job, const struct job_hooks *hooks,
                struct reply *reply, struct error *err);
/* The main function of `fpab __runner FOLDER...`, which is the runner of a further lane. */
_Noreturn void runner_serve_lane(char *const *folders);
/* Returns once no workload is left. */
void runner_release(struct runner *runner);
