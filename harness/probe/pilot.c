#include "harness/probe/pilot.h"

#include <math.h>

#include "analysis/stats/numeric.h"
#include "analysis/study/codes.h"

enum { EARLY_STEPS = 3, MAX_STEPS = 7, TURN_LENGTHS = 3 };

/* Time lost to the other side's evictions can dilute an effect by up to the same share. */
static const double max_inflation = 0.10;
/* Far less CPU time in lockstep than alone means that the program works by the clock. */
static const double min_inflation = -0.25;
static const double max_projected_inflation = 0.6;
static const double min_busy_share = 0.9;
/* Two pairs alone that differ by less than this show that the machine's speed has not jumped. */
static const double max_steady_change = 0.03;
/* The same for the median of several such changes, where an error costs only a few noisy pairs. */
static const double max_quiet_change = 0.05;
/* Turns that are only kept in reserve are not worth a longer pilot, up to this inflation. */
static const double max_reserve_inflation = 0.2;
/* A pair this long evens out the machine's jumps, and needs no short turns to cancel them. */
static const double long_pair_s = 4;

struct pilot_state {
    const struct pilot *pilot;
    struct schedule_choice *choice;
    double spent_s;
    double busy_share; /* the best seen: noise only ever lowers it */
    bool tries_lanes;
    double changes[TURN_LENGTHS * MAX_STEPS]; /* from each solo pair to the next */
    size_t change_count;
};

/* Each turn is four times as long as the one before. */
static uint64_t turn_of(const struct pilot *pilot, size_t number)
{
    return pilot->shortest_turn_us << 2 * number;
}

static bool out_of_time(const struct pilot_state *state)
{
    return state->spent_s > state->pilot->budget_s;
}

static bool run_pair(struct pilot_state *state, uint64_t turn_us, struct pilot_reading *reading,
                     struct error *err)
{
    if (!state->pilot->run(state->pilot->context, turn_us, reading, err))
        return false;
    state->spent_s += reading->wall_s;
    if (!turn_us && reading->wall_s > 0)
        state->busy_share = fmax(state->busy_share, 1 - reading->waiting_share);
    if (reading->broke)
        state->choice->reason = NOTE(CODE_BREAKS_TOGETHER);
    return true;
}

/* What rules lockstep out without trying it. Leaves the last solo pair in @alone. */
static bool check_alone(struct pilot_state *state, struct pilot_reading *alone, struct error *err)
{
    struct schedule_choice *choice = state->choice;
    for (int step = 0; step < EARLY_STEPS && !choice->reason; step++) {
        if (!run_pair(state, 0, alone, err))
            return false;
        if (state->busy_share >= min_busy_share || state->pilot->serves || out_of_time(state))
            break;
    }
    if (choice->reason)
        return true;
    if (state->busy_share < min_busy_share && !state->pilot->serves)
        choice->reason =
            note_with(NOTE(CODE_WAITS), "waiting_pct", "%.0f", 100 * (1 - state->busy_share));
    else if (alone->rss_kib > 0.8 * state->pilot->available_kib)
        choice->reason = NOTE(CODE_TOO_LARGE_TOGETHER);
    return true;
}

/* The turn that would be sound if a turn's cost stayed the same as turns grow, or 0. That holds
 * once a side refills the cache early in its turn, so large inflations are not carried over. */
static uint64_t projected_turn(const struct pilot *pilot, size_t tried, double inflation)
{
    if (inflation < min_inflation || inflation > max_projected_inflation)
        return 0;
    for (size_t i = tried; i < TURN_LENGTHS; i++)
        if (inflation * (double)turn_of(pilot, tried) / (double)turn_of(pilot, i) <= max_inflation)
            return turn_of(pilot, i);
    return 0;
}

static bool is_sound(double inflation)
{
    return inflation >= min_inflation && inflation <= max_inflation;
}

static bool can_spare_turns(const struct pilot_state *state)
{
    return state->pilot->spares_turns && state->change_count &&
           numeric_median(state->changes, state->change_count) < max_quiet_change;
}

static bool will_do_in_reserve(const struct pilot_state *state, size_t tried, double inflation)
{
    return !tried && inflation > -max_inflation && inflation <= max_reserve_inflation &&
           can_spare_turns(state);
}

static bool has_seen_enough(const struct pilot_state *state, size_t tried, size_t steps,
                            double inflation)
{
    if (steps == MAX_STEPS || inflation > 2 * max_projected_inflation)
        return true;
    /* Lanes have no longer turn to fall back on, and one lane takes many times as long. */
    if (out_of_time(state) && state->tries_lanes)
        return is_sound(inflation) ||
               state->spent_s > fmax(2 * state->pilot->budget_s, 2 * long_pair_s);
    /* Sequential pairs cost so much precision that one stray pair should not choose them. */
    if (out_of_time(state))
        return projected_turn(state->pilot, tried, inflation) || steps >= EARLY_STEPS ||
               state->spent_s > 2 * state->pilot->budget_s;
    /* A workload that has failed a shorter turn gets no benefit of the doubt. */
    bool clear =
        (!tried && fabs(inflation) < 0.6 * max_inflation) || inflation > max_projected_inflation;
    return clear && steps >= EARLY_STEPS && steps % 2;
}

static bool is_clearly_sound(double ratio)
{
    return fabs(ratio - 1) < 0.8 * max_inflation;
}

/* Lockstep's CPU time over that of the solo pairs on either side of it, less one. The machine's
 * speed jumps between pairs, so this is the median of several, unless the first is clear. A slow
 * solo pair hides the inflation of both its neighbours, so once a turn has failed, the fastest
 * pairs must agree. */
static bool measure_inflation(struct pilot_state *state, size_t tried, struct pilot_reading *alone,
                              double *inflation, struct error *err)
{
    double ratios[MAX_STEPS], least_together = INFINITY, least_alone = alone->cost;
    size_t steps = 0;
    do {
        struct pilot_reading together, before = *alone;
        if (!run_pair(state, turn_of(state->pilot, tried), &together, err))
            return false;
        bool is_first = !tried && !steps;
        bool needs_one = is_first && before.wall_s > long_pair_s &&
                         is_clearly_sound(together.cost / before.cost);
        if (!state->choice->reason && !needs_one && !run_pair(state, 0, alone, err))
            return false;
        if (state->choice->reason)
            break;
        if (!needs_one)
            state->changes[state->change_count++] = fabs(alone->cost / before.cost - 1);
        ratios[steps++] = together.cost / sqrt(before.cost * alone->cost);
        least_together = fmin(least_together, together.cost);
        least_alone = fmin(least_alone, alone->cost);
        *inflation = numeric_median(ratios, steps) - 1;
        if (tried)
            *inflation = fmax(*inflation, least_together / least_alone - 1);
        if (is_first && fabs(alone->cost / before.cost - 1) < max_steady_change &&
            is_clearly_sound(ratios[0]))
            break;
        if (will_do_in_reserve(state, tried, *inflation))
            break;
    } while (!has_seen_enough(state, tried, steps, *inflation));
    return true;
}

static void conclude(struct pilot_state *state, size_t tried, double inflation)
{
    const struct pilot *pilot = state->pilot;
    struct schedule_choice *choice = state->choice;
    choice->turn_us = projected_turn(pilot, tried, inflation);
    choice->reason = NOTE(choice->turn_us && can_spare_turns(state) ? CODE_TURNS_IN_RESERVE
                          : choice->turn_us > turn_of(pilot, tried) ? CODE_TURNS_PROJECTED
                          : choice->turn_us                         ? CODE_TURNS_SOUND
                          : inflation > 0                           ? CODE_EVICTS_CACHE
                                                                    : CODE_WORKS_BY_CLOCK);
    note_with(choice->reason, "turn_ms", "%g", (double)turn_of(pilot, tried) / 1000);
    note_with(choice->reason, "change_pct", "%+.0f", 100 * inflation);
}

bool pilot_choose(const struct pilot *pilot, struct schedule_choice *choice, struct error *err)
{
    *choice = (struct schedule_choice){0};
    struct pilot fitted = *pilot;
    struct pilot_state state = {.pilot = &fitted, .choice = choice};
    struct pilot_reading alone = {0};
    if (!check_alone(&state, &alone, err))
        return false;
    fitted.shortest_turn_us = turn_of(pilot, alone.wall_s > long_pair_s);
    for (size_t i = 0; i < TURN_LENGTHS && !choice->reason; i++) {
        double inflation = 0;
        if (!measure_inflation(&state, i, &alone, &inflation, err))
            return false;
        if (!choice->reason && (inflation <= max_inflation || i + 1 == TURN_LENGTHS ||
                                out_of_time(&state) || will_do_in_reserve(&state, i, inflation)))
            conclude(&state, i, inflation);
    }
    return true;
}

bool pilot_try_lanes(const struct pilot *pilot, bool *sound, struct note **reason,
                     struct error *err)
{
    struct schedule_choice choice = {0};
    struct pilot_state state = {.pilot = pilot, .choice = &choice, .tries_lanes = true};
    struct pilot_reading alone;
    double inflation = 0;
    bool ok = run_pair(&state, 0, &alone, err) &&
              (choice.reason || measure_inflation(&state, 0, &alone, &inflation, err));
    *sound = !choice.reason && is_sound(inflation);
    *reason = choice.reason ? NOTE(CODE_LANES_CLASH)
                            : note_with(NOTE(*sound ? CODE_LANES_SOUND : CODE_LANES_DISTURB),
                                        "change_pct", "%+.0f", 100 * inflation);
    note_free_at(&choice.reason);
    return ok;
}
