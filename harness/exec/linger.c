#include "harness/exec/linger.h"

#include <math.h>
#include <unistd.h>

#include "harness/process/process.h"

/* A look at all processes is slow, and takes from the CPU that they run on. */
static const double look_interval_s = 0.01;
/* Being stopped and continued costs an idle process a little. */
static const double min_busy_share = 0.2;
/* What is still at work after this long, and after so many times the first's time, never ends. */
static const double min_patience_s = 2, patience_factor = 10;

static double cpu_of_rest(const struct child *child)
{
    AUTO(pids) rest = {0};
    process_descendants(&rest, getpid());
    double cpu_s = child->waited_cpu_s;
    for (size_t i = 0; i < rest.count; i++)
        if (child->job->mode != JOB_LOCKSTEP || getpgid(rest.items[i]) == child->pid)
            cpu_s += process_cpu_seconds(rest.items[i]);
    return cpu_s;
}

void linger_review(struct child *child)
{
    struct lingering *linger = &child->linger;
    if (!(child->job->grace_s > 0) || !child_has_processes(child) || child_failed(child))
        return;
    double now_s = child->wall_s;
    if (!(linger->since_s > 0))
        *linger = (struct lingering){now_s, now_s, now_s, cpu_of_rest(child)};
    if (now_s - linger->looked_s >= look_interval_s) {
        double cpu_s = cpu_of_rest(child);
        /* It falls when a process goes whose parent is not us. */
        if (fabs(cpu_s - linger->cpu_s) > min_busy_share * (now_s - linger->looked_s))
            linger->busy_s = now_s;
        linger->looked_s = now_s;
        linger->cpu_s = cpu_s;
    }
    if (linger->looked_s - linger->busy_s > child->job->grace_s) {
        child->outcome->left_idle = true;
        child->wall_s = linger->busy_s;
    } else if (linger->busy_s - linger->since_s >
               fmax(min_patience_s, patience_factor * linger->since_s)) {
        child->outcome->left_busy = true;
    } else {
        child->state = CHILD_RUNNING;
    }
}
