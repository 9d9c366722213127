/* Shares and plain means over pairs, which are the independent units of a profile. */
#pragma once

#include "analysis/base/numbers.h"
#include "analysis/stats/estimate.h"

/* The share of @hits in @totals, in percent. The interval is the wider of the exact binomial one
 * and the one from the scatter between pairs. */
struct interval share_of(const struct numbers *hits, const struct numbers *totals);
/* Student's interval for the mean of @values, which errs with the chance @alpha. */
struct interval share_mean(const struct numbers *values, double alpha);
