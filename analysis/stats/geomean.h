/* Geometric means of estimates, with equal weights. If any part lacks an interval, so does the
 * mean. The results own no memory. */
#pragma once

#include "analysis/stats/estimate.h"

/* For workloads of one target: units with the same number are the same layout, so their errors
 * may move together. Each part's units must rise. */
struct estimate geomean_shared(const struct estimate *parts, size_t count);
/* For targets, which share nothing. */
struct estimate geomean_independent(const struct estimate *parts, size_t count);
/* One over the other, for two that share nothing. */
struct estimate geomean_ratio(const struct estimate *above, const struct estimate *below);
