/* Estimates from values that another tool has rounded.
 *
 * Rounding can move a mean by up to half the worth of the last digit, so the interval grows by that
 * much. If the values left after trimming span N such digits, their errors partly cancel, and the
 * interval grows by only 1/N of that. */
#pragma once

#include "analysis/stats/estimate.h"

/* The mean of the logs, with the error of the runs' scatter alone. */
struct rounded {
    struct estimate estimate; /* without influences */
    double rounding_error;    /* how far the rounding can have moved it besides */
};

/* The @logs are of values whose last digit is worth @step. */
struct rounded rounded_of(const double *logs, size_t count, double step);
/* @above less @below. Its 95% interval reaches further by both rounding errors. */
struct estimate rounded_ratio(const struct rounded *above, const struct rounded *below);
