/* Samples without perf_event_open, which Debian's kernels refuse to ordinary users: a running
 * thread is stopped for a moment, and /proc tells where it is. */
#pragma once

#include <sys/types.h>

#include "harness/survey/tally.h"

/* Takes one sample of each running thread of @root and its descendants. */
void stops_sample(struct tally *tally, pid_t root);
