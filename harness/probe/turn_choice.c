#include "harness/probe/turn_choice.h"

#include <math.h>
#include <sys/param.h>

#include "analysis/stats/numeric.h"

enum { MIN_PAIRS = 12, RECENT_STEPS = 48, LATEST_STEPS = 8, RECENT_RATIOS = 200, LONGER = 4 };

/* A longer turn may add this share to a pair's variance. That much is worth paying, because the
 * shift that short turns cause is as large as a narrow interval, and no number of pairs removes it.
 */
static const double max_added_share = 1;
/* What the host's variance over a pair adds to that of a ratio of whole runs. The first holds for a
 * host whose speed drifts, and the second for one whose speed is new in every run. */
static const double drifting_factor = 1.5, jumping_factor = 4;
/* A host's speed holds for some milliseconds, so turns leave a share that grows as their square. */
static const double longer_turns_factor = jumping_factor / (LONGER * LONGER);
/* The latest few steps show a change sooner than all the recent ones, but only a great one. */
static const double surge_factor = 4;

void turn_choice_add(struct turn_choice *choice, size_t lane, uint64_t turn_us,
                     const double *cpu_ns, size_t sides)
{
    double mean = 0;
    for (size_t side = 0; side < sides; side++)
        mean += log(cpu_ns[side]) / (double)sides;
    if (!isfinite(mean))
        return;
    choice->sides = sides;
    numbers_add(turn_us == WHOLE_RUNS ? &choice->whole_ratios : &choice->ratios,
                log(cpu_ns[1] / cpu_ns[0]));
    double *last = numbers_slot(&choice->means, lane);
    if (*last != 0)
        numbers_add(&choice->steps, mean - *last);
    *last = mean;
}

/* Of the last @most values, on the scale of a trimmed mean's error: spikes count as little here. */
static double recent_variance(const struct numbers *values, size_t most)
{
    size_t count = MIN(values->count, most);
    struct trimmed trimmed = numeric_trim(values->items + values->count - count, count, count / 5);
    return trimmed.winsorized_squares * (double)count / (double)(trimmed.kept * (trimmed.kept - 1));
}

static double present_variance(const struct numbers *values)
{
    return fmax(recent_variance(values, RECENT_STEPS),
                recent_variance(values, LATEST_STEPS) / surge_factor);
}

/* The square of the cost, by the kind of pairs of which there are more. */
static double squared_cost(const struct turn_choice *choice)
{
    const struct numbers *ratios =
        choice->ratios.count > choice->whole_ratios.count ? &choice->ratios : &choice->whole_ratios;
    size_t count = MIN(ratios->count, RECENT_RATIOS);
    double cost = numeric_median(ratios->items + ratios->count - count, count);
    return choice->minds_cost ? cost * cost : 0;
}

static bool can_do_without_turns(const struct turn_choice *choice)
{
    return choice->starts_whole && !choice->ratios.count &&
           (choice->whole_ratios.count < LATEST_STEPS ||
            present_variance(&choice->whole_ratios) < squared_cost(choice));
}

uint64_t turn_choice_next(const struct turn_choice *choice, double pair_variance)
{
    if (can_do_without_turns(choice))
        return WHOLE_RUNS;
    if (choice->ratios.count < MIN_PAIRS || choice->steps.count < MIN_PAIRS)
        return choice->shortest_us;
    double of_ratios = recent_variance(&choice->ratios, RECENT_RATIOS);
    double of_steps = present_variance(&choice->steps);
    /* A step and a ratio are both differences of two, and a mean has the spread of all sides. */
    double of_host = of_steps / 2 - of_ratios / 2 / (double)choice->sides;
    double allowed = fmax(max_added_share * fmin(of_ratios, pair_variance), squared_cost(choice));
    bool has_jumped = choice->whole_ratios.count >= MIN_PAIRS &&
                      recent_variance(&choice->whole_ratios, RECENT_STEPS) - of_ratios > allowed;
    if ((has_jumped ? jumping_factor : drifting_factor) * of_host < allowed)
        return WHOLE_RUNS;
    return longer_turns_factor * of_host < allowed ? LONGER * choice->shortest_us
                                                   : choice->shortest_us;
}

void turn_choice_release(struct turn_choice *choice)
{
    numbers_release(&choice->ratios);
    numbers_release(&choice->whole_ratios);
    numbers_release(&choice->steps);
    numbers_release(&choice->means);
}
