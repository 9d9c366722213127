#include "harness/exec/schedule.h"

#include <math.h>
#include <poll.h>

#include "harness/exec/linger.h"
#include "harness/exec/trace.h"
#include "harness/process/clock.h"

/* How often a run that has the CPU to itself is checked against its limits. */
static const double check_interval_s = 0.05;
/* And how often where no event tells us when to look. */
static const double poll_interval_s = 0.001;

static bool is_polled(const struct child *child)
{
    return child->job->mode == JOB_TRACE && !child->tracer;
}

/* Lets @child run for up to @seconds, or with 0 to its end. The gauge is read between turns, and in
 * a long one only where the runner has woken anyway. */
static bool give_turn(struct child *child, double seconds, int abandon)
{
    gauge_read(&child->gauge);
    double before = child->wall_s, start = clock_seconds(), used = 0, gauged = 0;
    child_resume(child);
    bool ok;
    do {
        bool blind = is_polled(child) || child->linger.since_s > 0;
        double span = seconds > 0 ? seconds - used : blind ? poll_interval_s : check_interval_s;
        span = child->serving.asked ? fmin(span, poll_interval_s) : span;
        ok = child_wait(child, span, abandon);
        if (is_polled(child))
            trace_poll(child);
        used = clock_seconds() - start;
        child->wall_s = before + used;
        serving_review(child);
        if (child->state == CHILD_EXITED)
            linger_review(child);
        if (seconds <= 0 && (used >= gauged + check_interval_s || child->state != CHILD_RUNNING)) {
            gauge_read(&child->gauge);
            gauged = used;
        }
    } while (ok && child->state == CHILD_RUNNING && (seconds <= 0 || used < seconds));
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
        /* A server that dies of its SIGTERM has not failed, and only its driver knows. */
        if (child_failed(child) && !job->client_count)
            break;
        left -= !child->pid;
        turn_us = job->turn_us;
    }
    return true;
}

bool schedule_with_pauses(struct child *child, int abandon)
{
    double turn_s = (double)child->job->turn_us * 1e-6;
    while (give_turn(child, turn_s, abandon)) {
        if (!child->pid)
            return true;
        for (double end = clock_seconds() + (double)child->job->pause_us * 1e-6;
             clock_seconds() < end;) {
            struct timespec span = clock_span(end - clock_seconds());
            ppoll(&(struct pollfd){child->tracer ? child->tracer->signals : -1, POLLIN, 0}, 1,
                  &span, NULL);
            if (child->tracer)
                tracer_serve(child->tracer, child);
        }
    }
    return false;
}
