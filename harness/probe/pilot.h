/* Finds out whether lockstep is sound for a workload, and with how long a turn, and whether lanes
 * are. It looks at the sides' total time and at the longest wait of any, never at which side is
 * faster, so it cannot steer a result.
 *
 * Each lockstep pair is set against the sequential ones before and after it, and the median of up
 * to seven counts, with turns of 1, 4 and 16 ms (twice that for a group, which takes longer to
 * stop). Pairs at the chosen turn are the first samples. It gets a third of the time limit, or two
 * thirds before it would choose sequential pairs. Without time for a longer turn, an inflation of
 * up to 60% is taken to shrink in proportion to the turn.
 *
 * For a server, a timeout that stops make expire shows as a failure, spinning as more CPU time, and
 * a client that runs for a fixed time as less. One server with 2.5 times the other's work means
 * that both clients found it. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/study/note.h"

/* Stopping a group that is on several CPUs takes longer. */
enum { SHORTEST_TURN_US = 1000, SHORTEST_GROUP_TURN_US = 2000 };

/* One pair of all sides, summed. */
struct probe {
    double cpu_s;
    double wall_s;
    double waiting_share; /* of its own wall time, on the side that waited most */
    double rss_kib;
    bool broke; /* a side failed, or printed something else than it does alone */
};

struct pilot {
    /* Runs a pair: in lockstep, or with a @turn_us of 0 one side after another. */
    bool (*probe)(void *context, uint64_t turn_us, struct probe *probe, struct error *err);
    void *context;
    double budget_s; /* NaN: no limit */
    double available_kib;
    uint64_t shortest_turn_us;
    bool serves; /* so it waits for its client, which is stopped with it */
};

struct choice {
    uint64_t turn_us;    /* 0: sequential */
    struct note *reason; /* the caller's */
};

bool pilot_choose(const struct pilot *pilot, struct choice *choice, struct error *err);
/* Here a probe with a turn runs in all lanes and gives their mean, and one without runs in one.
 * The @reason is the caller's, even after a failure. */
bool pilot_try_lanes(const struct pilot *pilot, bool *sound, struct note **reason,
                     struct error *err);
