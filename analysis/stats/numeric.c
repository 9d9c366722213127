#include "analysis/stats/numeric.h"

#include <assert.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/mem.h"

/* Moves the values below @pivot to the front, or all that are not above it, and counts them. */
static inline size_t partition(double *values, size_t count, double pivot, bool with_equals)
{
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[front];
        values[front] = value;
        front += with_equals ? !(value > pivot) : value < pivot;
    }
    return front;
}

/* Returns the value that sorting would put at @rank, and leaves none that is smaller behind that
 * place. GSL's selection branches on every value, which makes it three times as slow on noise. */
static double select_rank(double *values, size_t count, size_t rank)
{
    while (count > 1) {
        double a = values[count / 4], b = values[count / 2], c = values[3 * count / 4];
        double pivot = MAX(MIN(a, b), MIN(MAX(a, b), c));
        size_t front = partition(values, count, pivot, false);
        if (rank < front) {
            count = front;
            continue;
        }
        if (!front && rank < (front = partition(values, count, pivot, true)))
            return pivot;
        values += front;
        count -= front;
        rank -= front;
    }
    return values[0];
}

struct trimmed numeric_trim(const double *values, size_t count, size_t cut)
{
    assert(2 * cut < count);
    AUTO_FREE double *scratch =
        memcpy(xrealloc(NULL, count, sizeof(double)), values, count * sizeof(double));
    struct trimmed trimmed = {.kept = count - 2 * cut};
    trimmed.low = select_rank(scratch, count, cut);
    trimmed.high = select_rank(scratch + cut, count - cut, trimmed.kept - 1);

    /* Summing distances from a kept value makes equal values give exactly zero spread. */
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i] < trimmed.low ? trimmed.low : values[i];
        scratch[i] = (value > trimmed.high ? trimmed.high : value) - trimmed.low;
        sum += scratch[i];
    }
    double centre = sum / (double)count;
    for (size_t i = 0; i < count; i++)
        trimmed.winsorized_squares += (scratch[i] - centre) * (scratch[i] - centre);
    trimmed.winsorized_mean = trimmed.low + centre;
    trimmed.mean =
        trimmed.low + (sum - (double)cut * (trimmed.high - trimmed.low)) / (double)trimmed.kept;
    return trimmed;
}

double numeric_median(const double *values, size_t count)
{
    return count ? numeric_trim(values, count, (count - 1) / 2).mean : NAN;
}

double numeric_variance(const double *values, size_t count)
{
    return gsl_stats_variance(values, 1, count);
}

double numeric_t(double df, double alpha)
{
    assert(df > 0);
    return gsl_cdf_tdist_Qinv(alpha / 2, fmin(df, 1e6));
}

double numeric_t95(double df)
{
    return numeric_t(df, 0.05);
}

double numeric_normal_quantile(double probability)
{
    return gsl_cdf_ugaussian_Pinv(probability);
}

/* By bisection: GSL's own inverse gives up, and aborts, for large counts. */
static double beta_quantile(double probability, double a, double b)
{
    double low = 0, high = 1;
    for (int step = 0; step < 40; step++) {
        double middle = (low + high) / 2;
        *(gsl_cdf_beta_P(middle, a, b) < probability ? &low : &high) = middle;
    }
    return (low + high) / 2;
}

void numeric_proportion(size_t hits, size_t trials, double *low, double *high)
{
    double yes = (double)hits, no = (double)(trials - hits);
    *low = hits ? beta_quantile(0.025, yes, no + 1) : 0;
    *high = hits < trials ? beta_quantile(0.975, yes + 1, no) : 1;
}
