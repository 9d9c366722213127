#include "analysis/stats/sequential.h"

#include <math.h>

void sequential_compensate(struct estimate *estimate)
{
    if (estimate->units < MIN_UNITS_TO_STOP || isnan(estimate->error))
        return;
    /* The spread's own error shrinks with the root of its degrees of freedom. The constants
     * are those that restore 95% in the simulations of tests/unit/stats/coverage_test.c. */
    estimate_widen(estimate, 1 + 0.55 / sqrt(fmax(estimate->df, 25)));
}

double sequential_pairs_needed(const struct estimate *estimate, double precision_pct)
{
    double pairs = (double)estimate->pairs;
    double least = MIN_UNITS_TO_STOP * (estimate->units ? pairs / (double)estimate->units : 1);
    if (isnan(estimate->error))
        return fmax(least, pairs + 1);
    return fmax(least, pairs * pow(estimate_half_width(estimate) / precision_pct, 2));
}

bool sequential_is_due(size_t count, size_t pairs_per_unit)
{
    size_t step = pairs_per_unit % 2 ? 2 * pairs_per_unit : pairs_per_unit;
    while (step * 32 < count)
        step *= 2;
    return count % step == 0;
}

/* Robbins's normal mixture, one-sided. It is narrowest near a hundred units, and costs little more
 * from twenty to two thousand. */
double sequential_any_time_alpha(double alpha, size_t units)
{
    double weight = 0.12 * fmax((double)units, 1);
    double z = sqrt(2 * (weight + 1) / weight * log1p(sqrt(weight + 1) / alpha));
    return erfc(z / M_SQRT2);
}
