/* Monotonic time, and the date. */
#pragma once

#include <stdbool.h>
#include <time.h>

#include "analysis/base/mem.h"

static inline double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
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
