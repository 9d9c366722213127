/* How much of the scatter comes from layouts, and how much from runs. */
#pragma once

#include "analysis/stats/estimate.h"

/* Standard deviations of a pair's log ratio. NaN where the pairs cannot tell. */
struct spread {
    double layout_sd;
    double run_sd;
};

/* Units are layouts. Repeats within any of them show the runs' part; the first @fixed pairs
 * were not drawn at random, and serve only for that. */
struct spread spread_split(const struct pair_ratio *pairs, size_t count, size_t fixed);
