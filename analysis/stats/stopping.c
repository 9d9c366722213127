#include "analysis/stats/stopping.h"

#include <math.h>

#include "analysis/stats/numeric.h"

double stopping_pairs_needed(const struct pair *pairs, size_t count, double precision_pct)
{
    AUTO(estimate) all = estimate_pairs(pairs, count);
    AUTO(estimate) early = estimate_pairs(pairs, count / 2);
    double pairs_per_unit = all.units ? (double)count / (double)all.units : 1;
    double least = MIN_UNITS_TO_STOP * pairs_per_unit;
    if (isnan(all.error) || isnan(early.error))
        return fmax(least, (double)count + 1);

    /* Stopping the moment the spread happens to look small would make intervals too narrow.
     * So the first half, whose spread is settled, must also say that this many are enough. */
    double by_all = (double)count * pow(estimate_half_width(&all) / precision_pct, 2);
    double early_width = 100 * early.error * numeric_t95(all.df);
    double by_early = (double)early.pairs * pow(early_width / precision_pct, 2);
    return fmax(least, fmax(by_all, by_early));
}

bool stopping_is_due(size_t count)
{
    size_t step = 2;
    while (step * 64 < count)
        step *= 2;
    return count % step == 0;
}
