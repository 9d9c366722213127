/* Chooses how long the sides' turns are, from the noise of the host while it measures.
 *
 * Short turns cancel the host's changes of speed. But each turn also makes a side refill the caches
 * and predictors, which costs time and can shift a result. So a workload starts with the shortest
 * turn that the pilot found sound, and gets longer ones, up to whole runs, while those would at
 * most double the variance of its pairs. It goes back as soon as the host becomes noisy.
 *
 * Turns that make a workload much slower dilute its cost by about as much. Such a workload starts
 * with whole runs, and tries turns only when those become noisy. It then keeps the turns only where
 * whole runs would have four times the variance.
 *
 * The host's noise is what the sides of a pair have in common. It shows in how the mean of their
 * times changes from one pair to the next, beyond what their layouts explain. The choice depends
 * only on the spreads of earlier pairs, and never on which side is faster. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analysis/base/numbers.h"

enum { WHOLE_RUNS = 0 };

/* It starts with only its @shortest_us and @are_costly. */
struct turn_choice {
    uint64_t shortest_us;
    bool are_costly;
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
