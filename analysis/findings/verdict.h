/* What an interval allows one to say. */
#pragma once

#include "analysis/stats/estimate.h"

enum verdict {
    VERDICT_INCONCLUSIVE,
    VERDICT_NEGLIGIBLE,
    VERDICT_SLOWER,
    VERDICT_FASTER,
    VERDICT_INVALID,
};

/* A bit for each verdict. */
typedef unsigned verdict_set;
#define VERDICT_BIT(verdict) (1U << (verdict))

extern const char *const verdict_names[];

enum verdict verdict_of(const struct interval *interval, double margin_pct);
/* How many more pairs would settle an inconclusive estimate, if it stays where it is. */
double verdict_more_pairs(const struct estimate *estimate, double margin_pct);
