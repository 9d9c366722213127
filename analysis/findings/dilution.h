/* Time outside rebuilt code dilutes a cost: a workload with a tenth of its time in the package
 * shows a fifth of what one with half would show. */
#pragma once

#include "analysis/study/study.h"

/* The share of CPU time in rebuilt code. That is @sampled_pct, unless the workload could not be
 * sampled and was interrupted often enough to tell. NaN if unknown. */
double dilution_cpu_pct(const struct workload_record *record, double sampled_pct);
/* The same share of the workload's primary metric. It is less than that of the CPU time if the
 * metric is the wall clock, and the workload waits. */
double dilution_rebuilt_pct(const struct workload_record *record, double sampled_pct);
