/* How far the figure of one layout may lie from the mean over layouts. docs/method.md gives the
 * numbers, and where they come from. */
#pragma once

#include "analysis/study/study.h"

/* Whether the @workload is on a single layout, and its figure is a claim about frame pointers. */
bool luck_of_link_counts(const struct plan *plan, const struct workload_record *workload);
/* The standard deviation that luck adds to the log ratio of @metric between the baseline and @side.
 * It is 0 where layouts were drawn, or the claim is about the very files that were compared. */
double luck_of(const struct plan *plan, const struct workload_record *workload, const char *metric,
               size_t side);
/* The share of the time that a few cache lines of code hold, on the one of the baseline and @side
 * where that is larger. It is 0 if the study does not know. */
double luck_loop_pct(const struct workload_record *workload, size_t side);
