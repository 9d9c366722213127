/* Takes out of each pair what is due to where its hot functions start in a cache line.
 * docs/method.md gives the method and the reasons. */
#pragma once

#include "analysis/stats/estimate.h"

enum { MIN_UNITS_TO_ADJUST = 24 };

/* A pair's row of @quarters has a number from 0 to 3 for each of the @functions. Each was drawn
 * evenly from all four, or from 0 and 2, so what is taken out has a mean of zero whatever the fit
 * has found.
 * Returns the factor by which to widen the error of an estimate from these pairs. */
double offsets_adjust(struct pair *pairs, size_t count, const uint8_t *quarters, size_t functions);
