/* Geometric means of estimates, with equal weights. If any part lacks an interval, so does the
 * mean. The results own no memory. */
#pragma once

#include "analysis/stats/estimate.h"

/* For workloads of one target: units with the same number are the same layout, so their errors
 * may move together. Each part's units must rise. */
struct estimate geomean_shared(const struct estimate *parts, size_t count);
/* For workloads of one target that were measured apart. They share only their systematic error. */
struct estimate geomean_one_build(const struct estimate *parts, size_t count);
/* For workloads of one target that may share layouts, where their units are no longer known. Their
 * errors are taken to move together wholly. */
struct estimate geomean_together(const struct estimate *parts, size_t count);
/* For targets, which share nothing. */
struct estimate geomean_independent(const struct estimate *parts, size_t count);
/* @above divided by @below, for two estimates that share nothing. */
struct estimate geomean_ratio(const struct estimate *above, const struct estimate *below);

/* Plans more measuring. Sets the total @units that each of the @count @parts needs, so that the
 * variance of their mean is divided by @shrinkage in the least time. A total may be less than the
 * part has already. @unit_s has the time that one unit of each part takes. */
void allocation_units(double *units, const struct estimate *parts, const double *unit_s,
                      size_t count, double shrinkage);
