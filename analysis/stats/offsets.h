/* Removes from each pair the noise that comes from where its hot functions start in a cache line. A
 * function starts in one of the line's four quarters, and each quarter has an effect on the
 * time.
 *
 * The layouts are split into ten groups, called folds. For each fold, the effects are fitted on the
 * other nine, so no pair affects its own adjustment. The fit makes three sweeps over the functions,
 * and clips residuals at two robust standard deviations. A function's four effects are centred on
 * zero and shrunk by 1 - 2.5 / F, where F is their variance ratio. The folds' errors are
 * correlated, so the variance is multiplied by 1 + p / n. Here n is the number of layouts, and p is
 * three for each function, times its shrinkage.
 *
 * Where one quarter is much slower than the rest, trimming no longer cuts those layouts, so the
 * adjusted figure is nearer to the plain mean over layouts. */
#pragma once

#include "analysis/stats/estimate.h"

enum { MIN_UNITS_TO_ADJUST = 24 };

/* Adjusts the log ratios of the @count @pairs, and returns the factor by which to widen the error
 * of an estimate from them. Below MIN_UNITS_TO_ADJUST layouts, it changes nothing and returns 1.
 * @quarters has a row for each pair, with a number from 0 to 3 for each of the @functions. Each
 * number must have been drawn evenly from all four, or from 0 and 2. Then the adjustments have a
 * mean of zero, whatever the fit has found. */
double offsets_adjust(struct pair_ratio *pairs, size_t count, const uint8_t *quarters,
                      size_t functions);
