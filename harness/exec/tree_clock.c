#include "harness/exec/tree_clock.h"

#include <unistd.h>

#include "harness/exec/counters.h"
#include "harness/exec/events.h"

void tree_clock_open(struct tree_clock *clock, pid_t pid)
{
    struct perf_event_attr attr;
    events_attr(&attr, "task_clock", 0);
    attr.read_format = 0;
    clock->all = perf_calls_kernel.open(NULL, &attr, pid);
    attr.inherit_thread = 1;
    clock->first = perf_calls_kernel.open(NULL, &attr, pid);
    /* Before Linux 5.13 its threads count as company. */
    attr.inherit = attr.inherit_thread = 0;
    if (clock->first < 0)
        clock->first = perf_calls_kernel.open(NULL, &attr, pid);
}

static double seconds_of(int counter)
{
    uint64_t ns;
    return counter >= 0 && read(counter, &ns, sizeof(ns)) == sizeof(ns) ? (double)ns * 1e-9 : 0;
}

double tree_clock_read(const struct tree_clock *clock, bool *company)
{
    double all_s = seconds_of(clock->all);
    /* The two are not started at the very same moment. */
    *company = all_s > 1.001 * seconds_of(clock->first) + 2e-5;
    return all_s;
}

void tree_clock_release(struct tree_clock *clock)
{
    fd_close_at(&clock->all);
    fd_close_at(&clock->first);
}
