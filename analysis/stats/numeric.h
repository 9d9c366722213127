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

/* Trims the @cut lowest and highest of @values, without reordering them. Some must be left. */
struct trimmed numeric_trim(const double *values, size_t count, size_t cut);
/* NaN if @count is 0. */
double numeric_median(const double *values, size_t count);
/* The sample variance of two or more values. */
double numeric_variance(const double *values, size_t count);

/* Student's multiple of a standard error, for an interval that errs with the chance @alpha. @df
 * must be positive. */
double numeric_t(double df, double alpha);
double numeric_t95(double df);
double numeric_normal_quantile(double probability);
/* The exact (Clopper-Pearson) 95% interval of a proportion. */
void numeric_proportion(size_t hits, size_t trials, double *low, double *high);
