/* Whether one side spends longer off the CPU than the other, which its CPU time cannot show. */
#pragma once

#include "analysis/study/study.h"

struct waits {
    int direction; /* 1 if the side waits longer than the baseline, -1 if less, and otherwise 0 */
    double wall_pct, cpu_pct; /* the typical changes, or those of the totals if only they show it */
};

/* A difference counts from half the margin on, since a side's waits go on while it is stopped in
 * lockstep, and so show only by half. */
struct waits waits_compare(const struct workload_record *workload, size_t side, double margin_pct);
