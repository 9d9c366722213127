/* Chooses how long the sides' turns are, from the noise of the host while it measures.
 *
 * Short turns cancel the host's changes of speed. But each turn also makes a side refill the caches
 * and predictors, which can shift a cost by a fifth of its size, in either direction. So whole runs
 * are preferred while they at most double the variance of the pairs, or add less spread than the
 * size of the cost. Turns four times as long are the next choice. A workload goes back to the
 * shortest turn that the pilot found sound as soon as the host becomes noisy.
 *
 * The host's noise is what the sides of a pair in turns have in common. It shows in how the mean of
 * their times changes from one pair to the next, beyond what their layouts explain. So a workload
 * needs a dozen pairs in turns before it can choose. One that starts with whole runs goes without
 * them for as long as its ratios spread by less than the cost.
 *
 * The choice depends only on earlier pairs, and never on which side is faster. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analysis/base/numbers.h"

enum { WHOLE_RUNS = 0 };

/* It starts with only its first three members. */
struct turn_choice {
    uint64_t shortest_us;
    bool starts_whole;
    bool minds_cost;             /* the size of the second side's cost counts */
    struct numbers ratios;       /* the log ratio of each pair that took turns */
    struct numbers whole_ratios; /* and of each that did not */
    struct numbers steps; /* the change of the sides' mean log time since the lane's last pair */
    struct numbers means; /* by lane: that mean in its last pair, or 0 */
    size_t sides;
};

/* Adds a pair that ran in @lane with turns of @turn_us. @cpu_ns has the time of each side. */
void turn_choice_add(struct turn_choice *choice, size_t lane, uint64_t turn_us,
                     const double *cpu_ns, size_t sides);
/* Returns the turn for the next pairs, or WHOLE_RUNS. @pair_variance is what one pair adds to the
 * variance of the estimate, which is less than that of the ratios if offsets explain some of it. It
 * may be NaN. */
uint64_t turn_choice_next(const struct turn_choice *choice, double pair_variance);
void turn_choice_release(struct turn_choice *choice);
