/* The lower level of a pool: from the sittings on each processor to that processor's estimate. */
#pragma once

#include "analysis/stats/pool.h"

/* Sets the processors and the covariance of each of the @count pools, and in @study_variances that
 * of one typical study about its processor's value. */
void sittings_settle(struct pool *pools, size_t count, double *study_variances);
