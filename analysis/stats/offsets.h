/* Takes out of each pair what is due to where its hot functions start in a cache line.
 *
 * The layouts are dealt into ten folds. For each, a function's four effects are fitted on the other
 * nine, in three sweeps over the functions and with residuals clipped at two robust standard
 * deviations. They are shrunk by 1 - 2.5 / F, where F is their variance ratio, and centred on zero.
 * No pair has a say in its own adjustment. The folds learn from each other, so the variance is
 * multiplied by 1 + p / n, where p is three for each function, times its shrinkage.
 *
 * Where one quarter is much slower than the rest, trimming no longer cuts those layouts, so the
 * adjusted figure is nearer to the plain mean over layouts. */
#pragma once

#include "analysis/stats/estimate.h"

enum { MIN_UNITS_TO_ADJUST = 24 };

/* Adjusts the log ratios of the @count @pairs, and returns the factor by which to widen the error
 * of an estimate from them. @quarters has a row for each pair, with a number from 0 to 3 for each
 * of the @functions. Each must have been drawn evenly from all four, or from 0 and 2. Then what is
 * taken out has a mean of zero, whatever the fit has found. */
double offsets_adjust(struct pair_ratio *pairs, size_t count, const uint8_t *quarters,
                      size_t functions);
