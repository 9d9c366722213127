/* Distributions and order statistics. The only user of GSL. */
#pragma once

#include <stddef.h>

/* A sample with its @cut lowest and highest values trimmed, or pulled in (winsorized). */
struct trimmed {
    double mean;
    double low, high; /* the extreme values that were kept */
    double winsorized_mean;
    double winsorized_squares; /* about the winsorized mean */
    size_t kept;
};

/* Neither reorders @values. */
struct trimmed numeric_trim(const double *values, size_t count, size_t cut);
double numeric_median(const double *values, size_t count);
/* Of a sample of two or more. */
double numeric_variance(const double *values, size_t count);

/* The multiple of a standard error that gives an interval which errs with the chance @alpha, and
 * the same for 95%. @df must be positive. */
double numeric_t(double df, double alpha);
double numeric_t95(double df);
double numeric_normal_quantile(double probability);
/* The exact (Clopper-Pearson) 95% interval of a proportion. */
void numeric_proportion(size_t hits, size_t trials, double *low, double *high);
