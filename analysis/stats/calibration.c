#include "analysis/stats/calibration.h"

#include <math.h>

#include "analysis/stats/numeric.h"
#include "analysis/stats/sequential.h"

static struct rate rate_of(size_t hits, size_t trials)
{
    double low, high;
    numeric_proportion(hits, trials, &low, &high);
    return (struct rate){hits, trials, 100 * low, 100 * high};
}

struct calibration calibration_of(const struct estimate *estimates, size_t count,
                                  double planted_pct)
{
    AUTO_FREE double *misses = xcalloc(count, sizeof(double));
    size_t covered = 0, excluded_zero = 0;
    double pairs = 0;
    for (size_t i = 0; i < count; i++) {
        struct interval interval = estimate_interval(&estimates[i]);
        covered += interval.low_pct <= planted_pct && planted_pct <= interval.high_pct;
        excluded_zero += interval.low_pct > 0 || interval.high_pct < 0;
        misses[i] = interval.change_pct - planted_pct;
        pairs += (double)estimates[i].pairs / (double)count;
    }
    struct calibration result = {
        planted_pct, rate_of(covered, count), rate_of(excluded_zero, count), NAN, NAN, NAN};
    if (count < 2)
        return result;
    struct trimmed plain = numeric_trim(misses, count, 0);
    double sd = sqrt(plain.winsorized_squares / (double)(count - 1));
    result.bias_pct = plain.mean;
    result.bias_reach_pct = numeric_t95((double)count - 1) * sd / sqrt((double)count);
    result.pair_sd_pct = sd * sqrt(pairs);
    return result;
}

double calibration_pairs_to_resolve(double pair_sd_pct, double effect_pct)
{
    double z = numeric_normal_quantile(0.975) + numeric_normal_quantile(0.9);
    /* The few more pay for having to estimate the spread. */
    return fmax(MIN_UNITS_TO_STOP, ceil(pow(z * pair_sd_pct / effect_pct, 2)) + 4);
}
