#include "harness/exec/schedule.h"

#include "harness/system/clock.h"

/* How often a run that has the CPU to itself is checked against its limits. */
static const double check_interval_s = 0.05;

/* Lets @child run for up to @seconds, or with 0 to its end. */
static bool give_turn(struct child *child, double seconds, int abandon)
{
    double before = child->wall_s, start = clock_seconds();
    child_resume(child, false);
    bool ok;
    do {
        ok = child_wait(child, seconds > 0 ? seconds : check_interval_s, -1, abandon);
        child->wall_s = before + clock_seconds() - start;
    } while (ok && seconds <= 0 && child->state == CHILD_RUNNING);
    if (child->state == CHILD_RUNNING)
        child_pause(child);
    else
        child_reap(child);
    return ok;
}

bool schedule_alone(struct child *child, int abandon)
{
    return give_turn(child, 0, abandon);
}

bool schedule_lockstep(struct child *children, const struct job *job, int abandon)
{
    uint64_t turn_us = job->first_turn_us;
    for (size_t i = 0, left = job->count; left; i = (i + 1) % job->count) {
        struct child *child = &children[i];
        if (!child->pid)
            continue;
        if (!give_turn(child, (double)turn_us * 1e-6, abandon))
            return false;
        if (child_failed(child))
            break;
        left -= !child->pid;
        turn_us = job->turn_us;
    }
    return true;
}
