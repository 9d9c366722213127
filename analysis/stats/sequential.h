/* The statistics of looking at an interval again and again while its pairs are being taken. A rule
 * may stop on the interval's width. It may stop on where the interval lies only if it uses a bound
 * that holds at any time. */
#pragma once

#include "analysis/stats/estimate.h"

/* The fewest units on which measuring may stop for precision or for a decision. A unit is a layout,
 * or a pair where there is only one layout. `fpab verify` replays stored studies with this number,
 * so a change can make it reject them. */
enum { MIN_UNITS_TO_STOP = 16 };

/* How many pairs a half-width of @precision_pct needs. @estimate must have been widened by
 * sequential_compensate(). Measuring may stop when it has that many pairs. */
double sequential_pairs_needed(const struct estimate *estimate, double precision_pct);
/* Widens the estimate of a series that stopped on its width. Such a series tends to end at a moment
 * when its interval looks narrower than it is. */
void sequential_compensate(struct estimate *estimate);
/* Whether to judge the width after @count pairs. A layout must be finished, and both orders must
 * have run equally often. Late in a long series it is due only now and then, so that judging stays
 * cheap. */
bool sequential_is_due(size_t count, size_t pairs_per_unit);
/* Returns the chance of error to allow an interval after this many @units. However often one looks,
 * the chance that any such interval errs is then at most @alpha, half of it on each side. */
double sequential_any_time_alpha(double alpha, size_t units);
