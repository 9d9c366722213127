/* When enough pairs have been taken. Unless a bound holds at any time, only the interval's width
 * may count, never where it lies. */
#pragma once

#include "analysis/stats/estimate.h"

enum { MIN_UNITS_TO_STOP = 16 };

/* How many pairs a half-width of @precision_pct needs, judging by a compensated @estimate.
 * Measuring may stop when it has that many. */
double stopping_pairs_needed(const struct estimate *estimate, double precision_pct);
/* Widens an estimate from a series that ran under the rule. One that ends when it looks narrow
 * enough tends to end while it looks narrower than it is. */
void stopping_compensate(struct estimate *estimate);
/* Whether to ask after @count pairs: a layout is finished, both orders have had equal turns, and
 * late in a long series only now and then, so that asking stays cheap. */
bool stopping_is_due(size_t count, size_t pairs_per_unit);
/* The chance of error for one look after so many @units, such that the intervals of all looks there
 * could ever be err together with at most the chance @alpha, half of it on each side. */
double stopping_any_time_alpha(double alpha, size_t units);
