#include "analysis/stats/stopping.h"

#include <math.h>

void stopping_compensate(struct estimate *estimate)
{
    if (estimate->units < MIN_UNITS_TO_STOP || isnan(estimate->error))
        return;
    /* The spread's own error shrinks with the root of its degrees of freedom. The constants
     * are those that restore 95% in the simulations of tests/unit/stats/coverage_test.c. */
    double factor = 1 + 0.55 / sqrt(fmax(estimate->df, 25));
    estimate->error *= factor;
    for (size_t i = 0; i < estimate->units; i++)
        estimate->influences[i].share *= factor;
}

double stopping_pairs_needed(const struct pair *pairs, size_t count, double precision_pct)
{
    AUTO(estimate) all = estimate_pairs(pairs, count);
    stopping_compensate(&all);
    double pairs_per_unit = all.units ? (double)count / (double)all.units : 1;
    double least = MIN_UNITS_TO_STOP * pairs_per_unit;
    if (isnan(all.error))
        return fmax(least, (double)count + 1);
    return fmax(least, (double)count * pow(estimate_half_width(&all) / precision_pct, 2));
}

bool stopping_is_due(size_t count)
{
    size_t step = 2;
    while (step * 32 < count)
        step *= 2;
    return count % step == 0;
}
