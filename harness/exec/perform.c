#include "harness/exec/perform.h"

#include <unistd.h>

#include "analysis/study/series.h"
#include "harness/exec/driver.h"
#include "harness/exec/schedule.h"
#include "harness/exec/tracer.h"
#include "harness/host/cpus.h"
#include "harness/process/process.h"

struct performance {
    const struct job *job;
    struct child children[MAX_SIDES];
    struct driver drivers[MAX_SIDES];
    cpu_set_t cpus;
    int socket;
    bool (*announce)(int socket, pid_t pid);
};

/* Runs the @count held children from number @first on: all of them in lockstep, and otherwise one.
 * Servers are reported at once, and other workloads when all have run. */
static bool run_held(struct performance *run, size_t first, size_t count, struct error *err)
{
    const struct job *job = run->job;
    struct child *children = run->children + first;
    for (size_t i = 0; job->client_count && i < count; i++)
        if (!driver_start(&run->drivers[first + i], &children[i], err))
            return false;
    bool minds_idling = children->tracer || job->client_count || CPU_COUNT(&run->cpus) > 1;
    double idle_s = minds_idling ? cpus_idle_seconds(&run->cpus) : 0,
           own_s = process_cpu_seconds(getpid());
    bool wanted = job->mode == JOB_LOCKSTEP ? schedule_lockstep(children, job, run->socket)
                  : job->mode == JOB_PAUSED && !first ? schedule_with_pauses(children, run->socket)
                                                      : schedule_alone(children, run->socket);
    own_s = process_cpu_seconds(getpid()) - own_s;
    idle_s = minds_idling ? cpus_idle_seconds(&run->cpus) - idle_s : 0;
    for (size_t i = 0; i < count; i++) {
        children[i].runner_cpu_s = own_s / (double)count;
        children[i].idle_s = idle_s / (double)count;
        child_reap(&children[i]);
        strlist_sort(&children[i].outcome->mapped);
    }
    process_kill_descendants();
    for (size_t i = 0; job->client_count && i < count; i++)
        driver_report(&run->drivers[first + i]);
    return wanted;
}

static bool run_children(struct performance *run, struct tracer *tracer, struct reply *reply,
                         struct error *err)
{
    const struct job *job = run->job;
    if (!cpus_parse(&run->cpus, job->cpus) || !cpus_pin(&run->cpus, err))
        return false;
    struct pmu pmu = pmu_for(&run->cpus, PMU_DIR);
    for (size_t i = 0; i < job->count; i++) {
        struct child *child = &run->children[i];
        if (!child_hold(child, &job->launches[i], job, &pmu, &reply->outcomes[i], err) ||
            (job->announced && !run->announce(run->socket, child->pid)))
            return false;
        if (job->watched || job->mode == JOB_TRACE) {
            tracer_seize(tracer, child);
            reply->outcomes[i].sampled = !child->tracer;
        }
        if (job->mode == JOB_LOCKSTEP)
            continue;
        if (!run_held(run, i, 1, err))
            return false;
        if (child_failed(child) || reply->outcomes[i].failure)
            return true;
    }
    return job->mode != JOB_LOCKSTEP || run_held(run, 0, job->count, err);
}

void job_perform(const struct job *job, struct reply *reply, int socket,
                 bool (*announce)(int socket, pid_t pid))
{
    struct performance run = {.job = job, .socket = socket, .announce = announce};
    for (size_t i = 0; i < job->count; i++) {
        run.children[i] = (struct child)CHILD_INIT;
        (void)ARRAY_PUSH(reply->outcomes, reply->count);
    }
    struct error err = {.text = "abandoned"};
    AUTO(tracer) tracer = tracer_for(run.children, job->count);
    if (!run_children(&run, &tracer, reply, &err))
        reply->error = xstrdup(err.text);
    for (size_t i = 0; i < job->count; i++)
        child_reap(&run.children[i]);
    process_kill_descendants();
    for (size_t i = 0; i < job->count; i++) {
        if (!job->client_count && run.children[i].outcome)
            child_report(&run.children[i]);
        driver_release(&run.drivers[i]);
        child_release(&run.children[i]);
    }
}
