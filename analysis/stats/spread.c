#include "analysis/stats/spread.h"

#include <math.h>

#include "analysis/stats/numeric.h"

/* A winsorized variance, scaled so that for normal data it is the plain one. */
static double robust_variance(const double *values, size_t count)
{
    if (count < MIN_UNITS)
        return NAN;
    size_t cut = count / 10;
    double retained = 1;
    if (cut) {
        double tail = (double)cut / (double)count, z = -numeric_normal_quantile(tail);
        retained = 1 - 2 * tail - 2 * z * exp(-z * z / 2) / sqrt(2 * M_PI) + 2 * tail * z * z;
    }
    return numeric_trim(values, count, cut).winsorized_squares / (double)(count - 1) / retained;
}

struct spread spread_split(const struct pair_ratio *pairs, size_t count, size_t fixed)
{
    AUTO_FREE double *contrasts = xcalloc(count, sizeof(double));
    AUTO_FREE double *means = xcalloc(count, sizeof(double));
    size_t contrast_count = 0, layouts = 0;
    double inverse_sizes = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        double sum = 0;
        for (; end < count && pairs[end].unit == pairs[start].unit; end++) {
            /* Helmert's contrasts: uncorrelated, each with the variance of one run. */
            double earlier = (double)(end - start);
            if (end > start)
                contrasts[contrast_count++] =
                    (pairs[end].log_ratio - sum / earlier) * sqrt(earlier / (earlier + 1));
            sum += pairs[end].log_ratio;
        }
        if (start >= fixed) {
            means[layouts++] = sum / (double)(end - start);
            inverse_sizes += 1 / (double)(end - start);
        }
    }
    double run = robust_variance(contrasts, contrast_count);
    double layout = robust_variance(means, layouts);
    if (layouts)
        layout -= run * inverse_sizes / (double)layouts;
    return (struct spread){layout < 0 ? 0 : sqrt(layout), sqrt(run)};
}
