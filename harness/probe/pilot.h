/* The pilot finds out whether lockstep is sound for a workload, with how long a turn, and whether
 * lanes are sound. It looks only at the sum of the sides' times and at the longest wait of any
 * side. It never sees which side is faster, so it cannot steer a result.
 *
 * The inflation of a lockstep pair is its CPU time over that of the sequential pairs before and
 * after it. The pilot takes the median of up to seven inflations, with turns of 1, 4 and 16 ms. It
 * gets a third of the time limit, or two thirds before it would choose sequential pairs. If no time
 * is left for a longer turn, an inflation of up to 60% is taken to shrink in proportion to the
 * turn.
 *
 * That also shows what lockstep can do to a server. A timeout that expires during the other side's
 * turn shows as a failure, spinning as more CPU time, and a client that runs for a fixed time as
 * less. */
#pragma once

#include "analysis/study/note.h"

/* Stopping a group of processes that is on several CPUs takes longer, so its turns are longer. */
enum { SHORTEST_TURN_US = 1000, SHORTEST_GROUP_TURN_US = 2000 };

/* What the pilot sees of one pair, summed over the sides. */
struct pilot_reading {
    double cost; /* CPU seconds; for lanes, the primary metric, turned so that more is worse */
    double wall_s;
    double waiting_share; /* of its own wall time, on the side that waited most */
    double rss_kib;
    bool broke; /* a side failed, or printed something else than it does alone */
};

struct pilot {
    /* Runs a pair in lockstep, or with a @turn_us of 0 one side after another. */
    bool (*run)(void *context, uint64_t turn_us, struct pilot_reading *reading, struct error *err);
    void *context;
    double budget_s; /* NaN: no limit */
    double available_kib;
    uint64_t shortest_turn_us;
    bool serves; /* it is a server, so its waiting for its client does not rule lockstep out */
};

struct schedule_choice {
    uint64_t turn_us;    /* 0: sequential */
    struct note *reason; /* the caller frees it */
};

/* Both of these fail only if a call of @run does. */
bool pilot_choose(const struct pilot *pilot, struct schedule_choice *choice, struct error *err);
/* Here @run must use all lanes and give their mean if it gets a turn, and use one lane if it gets
 * 0. The caller frees *@reason, even after a failure. */
bool pilot_try_lanes(const struct pilot *pilot, bool *sound, struct note **reason,
                     struct error *err);
