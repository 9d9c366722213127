/* Monotonic time, CPU time, and the date. */
#pragma once

#include <stdbool.h>
#include <sys/resource.h>
#include <time.h>

#include "analysis/base/mem.h"

static inline double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Returns the CPU time of this process and of its children that have ended. */
static inline double clock_cpu_seconds(void)
{
    struct rusage own = {0}, children = {0};
    getrusage(RUSAGE_SELF, &own);
    getrusage(RUSAGE_CHILDREN, &children);
    const struct timeval parts[] = {own.ru_utime, own.ru_stime, children.ru_utime,
                                    children.ru_stime};
    double seconds = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        seconds += (double)parts[i].tv_sec + 1e-6 * (double)parts[i].tv_usec;
    return seconds;
}

/* Converts @seconds to a timespec. A negative number becomes zero. */
static inline struct timespec clock_span(double seconds)
{
    if (seconds < 0)
        seconds = 0;
    time_t whole = (time_t)seconds;
    return (struct timespec){whole, (long)((seconds - (double)whole) * 1e9)};
}

static inline bool clock_is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Returns a new string with @seconds as a stopwatch shows them, such as "12:05". */
static inline char *clock_format(double seconds)
{
    return xasprintf("%ld:%02ld", (long)seconds / 60, (long)seconds % 60);
}

/* Returns a new string with the present time, in UTC and ISO 8601. */
static inline char *clock_stamp(void)
{
    char stamp[32];
    struct tm utc;
    strftime(stamp, sizeof(stamp), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&(time_t){time(NULL)}, &utc));
    return xstrdup(stamp);
}
