/* How a set of estimates fared against an effect whose size is known. */
#pragma once

#include "analysis/stats/estimate.h"

/* How many trials were hits, with the 95% interval of that share in percent. */
struct rate {
    size_t hits;
    size_t trials;
    double low_pct;
    double high_pct;
};

struct calibration {
    double planted_pct;
    struct rate covered;       /* the interval held the planted effect */
    struct rate excluded_zero; /* with nothing planted, a false alarm */
    double bias_pct;           /* the estimates' mean, less the planted effect */
    double bias_reach_pct;     /* the half-width of the bias; NaN below two estimates */
    double pair_sd_pct;        /* the estimates' own scatter, scaled to a single pair */
};

struct calibration calibration_of(const struct estimate *estimates, size_t count,
                                  double planted_pct);
/* The pairs with which an effect of @effect_pct is found nine times in ten. */
double calibration_pairs_to_resolve(double pair_sd_pct, double effect_pct);
