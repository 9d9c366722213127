#include "analysis/stats/share.h"

#include <math.h>

#include "analysis/stats/numeric.h"

struct interval share_mean(const struct numbers *values, double alpha)
{
    if (!values->count)
        return (struct interval){NAN, NAN, NAN};
    struct trimmed all = numeric_trim(values->items, values->count, 0);
    double n = (double)values->count;
    double reach = values->count < MIN_UNITS
                       ? NAN
                       : numeric_t(n - 1, alpha) * sqrt(all.winsorized_squares / (n - 1) / n);
    return (struct interval){all.mean, all.mean - reach, all.mean + reach};
}

struct interval share_of(const struct numbers *hits, const struct numbers *totals)
{
    double total = numbers_sum(totals), hit = fmin(numbers_sum(hits), total);
    if (!(total >= 1))
        return (struct interval){NAN, NAN, NAN};
    double share = hit / total, low, high;
    numeric_proportion((size_t)hit, (size_t)total, &low, &high);
    AUTO(numbers) residuals = {0};
    for (size_t i = 0; i < totals->count; i++)
        numbers_add(&residuals, (numbers_at(hits, i) - share * totals->items[i]) *
                                    (double)totals->count / total);
    struct interval scatter = share_mean(&residuals, 0.05);
    return (struct interval){100 * share, 100 * fmax(0, fmin(low, share + scatter.low_pct)),
                             100 * fmin(1, fmax(high, share + scatter.high_pct))};
}
