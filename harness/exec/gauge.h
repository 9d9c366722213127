/* How fast the host lets this CPU run just now: the time of a fixed piece of work.
 *
 * That is 12,000 independent additions in registers, so it sees a busy sibling thread or a slower
 * clock, and hardly contention for memory. It is read before each turn, or every 50 ms of a
 * sequential run. */
#pragma once

#include <stdint.h>

/* Zero-initialised has no readings. */
struct gauge {
    double sum_ns;
    uint64_t readings;
};

/* Takes a few microseconds, in registers alone, and so evicts no data of a workload's. */
void gauge_read(struct gauge *gauge);
/* 0 without readings. */
double gauge_mean_ns(const struct gauge *gauge);
