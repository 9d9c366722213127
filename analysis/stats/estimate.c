#include "analysis/stats/estimate.h"

#include <stdlib.h>
#include <sys/param.h>

#include "analysis/stats/numeric.h"

enum {
    /* Below this, the degree of freedom that the order effect costs is worth more. */
    MIN_PAIRS_EACH_ORDER = 4,
    /* Six equal values are the fewest whose range is a 95% interval for their median. */
    MIN_UNITS_ALL_EQUAL = 6,
};

static struct trimmed trim_fifths(const double *values, size_t count)
{
    return numeric_trim(values, count, count / 5);
}

/* What going first adds to the log ratio. False if too few pairs went each way. */
static bool order_effect(const struct pair_ratio *pairs, size_t count, double *effect)
{
    AUTO_FREE double *values = xcalloc(count, sizeof(double));
    size_t first = 0, second = 0;
    for (size_t i = 0; i < count; i++)
        values[pairs[i].variant_first ? first++ : count - ++second] = pairs[i].log_ratio;
    *effect = 0;
    if (first < MIN_PAIRS_EACH_ORDER || second < MIN_PAIRS_EACH_ORDER)
        return false;
    *effect = (trim_fifths(values, first).mean - trim_fifths(values + first, second).mean) / 2;
    return true;
}

/* Gives each unit one value, and returns the share of the order effect's own error that is left
 * in those values: 1 if each is a single pair, 0 if both orders balance within each. */
static double reduce_to_units(struct estimate *estimate, double *values,
                              const struct pair_ratio *pairs, double effect)
{
    double imbalance = 0;
    for (size_t start = 0, end = 0; start < estimate->pairs; start = end) {
        double balance = 0;
        for (; end < estimate->pairs && pairs[end].unit == pairs[start].unit; end++) {
            double sign = pairs[end].variant_first ? 1 : -1;
            values[end] = pairs[end].log_ratio - sign * effect;
            balance += sign;
        }
        size_t size = end - start;
        imbalance += balance * balance / (double)size;
        estimate->influences[estimate->units].unit = pairs[start].unit;
        values[estimate->units++] =
            size == 1 ? values[start] : numeric_trim(values + start, size, (size + 2) / 5).mean;
    }
    return imbalance / (double)estimate->pairs;
}

struct interval interval_around(double value, double reach)
{
    return (struct interval){100 * expm1(value), 100 * expm1(value - reach),
                             100 * expm1(value + reach)};
}

struct estimate estimate_pairs(const struct pair_ratio *pairs, size_t count)
{
    struct estimate estimate = {.pairs = count, .value = NAN, .error = NAN, .df = NAN};
    if (!count)
        return estimate;
    AUTO_FREE double *values = xcalloc(count, sizeof(double));
    estimate.influences = xcalloc(count, sizeof(*estimate.influences));
    double effect;
    bool adjusted = order_effect(pairs, count, &effect);
    double imbalance = reduce_to_units(&estimate, values, pairs, effect);

    struct trimmed trimmed = trim_fifths(values, estimate.units);
    /* Ties can leave no spread after trimming although the values differ. */
    if (trimmed.low == trimmed.high)
        trimmed = numeric_trim(values, estimate.units, 0);
    estimate.value = trimmed.mean;
    if (estimate.units < (trimmed.low == trimmed.high ? MIN_UNITS_ALL_EQUAL : MIN_UNITS)) {
        estimate_release(&estimate);
        return estimate;
    }
    estimate.df = (double)trimmed.kept - 1 - (adjusted ? imbalance : 0);
    double scale = 1 / sqrt((double)trimmed.kept * estimate.df);
    estimate.error = scale * sqrt(trimmed.winsorized_squares);
    for (size_t i = 0; i < estimate.units; i++)
        estimate.influences[i].share =
            scale * (fmin(fmax(values[i], trimmed.low), trimmed.high) - trimmed.winsorized_mean);
    return estimate;
}

void estimate_tally(struct estimate *whole, const struct estimate *part)
{
    whole->pairs += part->pairs;
    whole->units += part->units;
    whole->others = MAX(whole->others, part->others);
    whole->systematic_sd = fmax(whole->systematic_sd, part->systematic_sd);
    whole->steered |= part->steered;
    whole->pooled |= part->pooled;
}

void estimate_widen(struct estimate *estimate, double factor)
{
    estimate->error *= factor;
    estimate->error_ceiling *= factor;
    for (size_t i = 0; estimate->influences && i < estimate->units; i++)
        estimate->influences[i].share *= factor;
}

/* A series that ends when it strays from a budget misses more often. The lower chance restores 95%
 * in the simulations of tests/unit/stopping/goal_test.c. */
double estimate_alpha(const struct estimate *estimate)
{
    return (estimate->steered ? 0.04 : 0.05) / (double)(estimate->others + 1);
}

struct interval estimate_interval(const struct estimate *estimate)
{
    return estimate_interval_at(estimate, estimate_alpha(estimate));
}

double estimate_reach(const struct estimate *estimate, double plain, double alpha)
{
    if (estimate->error_ceiling > 0)
        plain = fmin(plain, numeric_t(INFINITY, alpha) * estimate->error_ceiling);
    return estimate->systematic_sd > 0
               ? hypot(plain, numeric_t(INFINITY, alpha) * estimate->systematic_sd)
               : plain;
}

struct interval estimate_interval_at(const struct estimate *estimate, double alpha)
{
    double reach = isnan(estimate->error) ? NAN : numeric_t(estimate->df, alpha) * estimate->error;
    return interval_around(estimate->value, estimate_reach(estimate, reach, alpha));
}

double estimate_normal_error(const struct estimate *estimate)
{
    return estimate->error * numeric_t95(estimate->df) / numeric_t95(INFINITY);
}

struct interval interval_of_normal(double value, double error)
{
    return interval_around(value, 1.959964 * error);
}

double estimate_half_width(const struct estimate *estimate)
{
    struct interval interval = estimate_interval(estimate);
    return isnan(interval.low_pct) ? INFINITY : (interval.high_pct - interval.low_pct) / 2;
}

void estimate_release(struct estimate *estimate)
{
    free(estimate->influences);
    estimate->influences = NULL;
}

struct interval share_mean(const struct numbers *values, double alpha)
{
    if (!values->count)
        return NO_INTERVAL;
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
        return NO_INTERVAL;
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
