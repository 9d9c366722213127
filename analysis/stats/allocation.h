/* Where more units narrow a mean of several estimates soonest. */
#pragma once

#include "analysis/stats/estimate.h"

/* Gives the @units that each of the @parts needs in all, so that the variance of their mean shrinks
 * by this factor in the least time. One unit of each takes @unit_s. */
void allocation_units(double *units, const struct estimate *parts, const double *unit_s,
                      size_t count, double shrinkage);
