#include "analysis/stats/rounded.h"

#include "analysis/stats/geomean.h"
#include "analysis/stats/numeric.h"

struct rounded rounded_of(const double *logs, size_t count, double step)
{
    struct rounded side = {.estimate = NO_ESTIMATE};
    side.estimate.pairs = side.estimate.units = count;
    if (!count)
        return side;
    struct trimmed trimmed = numeric_trim(logs, count, count / 5);
    side.estimate.value = trimmed.mean;
    if (count < MIN_UNITS)
        return side;
    side.estimate.df = (double)trimmed.kept - 1;
    side.estimate.error =
        sqrt(trimmed.winsorized_squares / ((double)trimmed.kept * side.estimate.df));
    /* Ties are all off by the same, up to half a step. Over several steps the errors cancel. */
    double steps = fmax(1, (exp(trimmed.high) - exp(trimmed.low)) / step);
    side.rounding_error = -log1p(-fmin(0.5, step / 2 / steps / exp(trimmed.mean)));
    return side;
}

struct estimate rounded_ratio(const struct rounded *above, const struct rounded *below)
{
    struct estimate ratio = geomean_ratio(&above->estimate, &below->estimate);
    if (isnan(ratio.error))
        return ratio;
    /* Where only ties are left, no spread was estimated. */
    if (ratio.error == 0)
        ratio.df = 1e6;
    ratio.lasting = (above->rounding_error + below->rounding_error) / numeric_t95(ratio.df);
    ratio.error += ratio.lasting;
    return ratio;
}
