/* How fast the host lets this CPU run just now: the time of a fixed piece of work. */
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
