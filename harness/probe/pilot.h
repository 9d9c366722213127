/* The pilot finds out whether lockstep is sound for a workload, with how long a turn, and whether
 * lanes are sound. It looks only at the sum of the sides' times and at the longest wait of any
 * side. It never sees which side is faster, so it cannot steer a result. schedule.c calls it, and
 * does not let it choose a schedule that the user or the suite has asked for. turn_choice.h later
 * lengthens the turn if the host is quiet.
 *
 * The inflation of a lockstep pair is how much more CPU time it takes than the sequential pairs
 * before and after it. Lockstep is sound if the median of up to seven inflations lies between -25%
 * and +10%. One inflation is enough if it is under 8%, and if the pairs around it agree or take
 * seconds. The pilot tries the shortest turn first, and then turns 4 and 16 times as long. For
 * pairs of seconds, all three are 4 times as long.
 *
 * If lockstep is sound and the pairs alone agree, the host seems quiet. The reason is then
 * CODE_TURNS_IN_RESERVE, and the workload starts with whole runs. Up to an inflation of 20%, the
 * pilot ends at once in that case, and projects the turn as below.
 *
 * When its budget is spent, the pilot tries no longer turn. It assumes instead that an inflation of
 * up to 60% shrinks in proportion as the turn grows. Before it chooses sequential pairs for lack of
 * time, it may go on until it has spent twice its budget.
 *
 * The same test finds the servers that lockstep disturbs. A timeout that expires during the other
 * side's turn shows as a failure. Spinning shows as more CPU time, and a client that runs for a
 * fixed time shows as less. */
#pragma once

#include "analysis/study/note.h"

/* Stopping a group of processes that is on several CPUs takes longer, so its turns are longer. */
enum { SHORTEST_TURN_US = 1000, SHORTEST_GROUP_TURN_US = 2000 };

/* What the pilot sees of one pair, summed over the sides. */
struct pilot_reading {
    /* CPU seconds. For lanes it is the primary metric, or its reciprocal if higher is better. */
    double cost;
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
    bool spares_turns; /* it may start with whole runs */
};

struct schedule_choice {
    uint64_t turn_us;    /* 0: sequential */
    struct note *reason; /* the caller frees it */
};

/* Both of these fail only if a call of @run does. */
bool pilot_choose(const struct pilot *pilot, struct schedule_choice *choice, struct error *err);
/* Sets *@sound to whether pairs cost about the same in all lanes at once as in one lane. Here the
 * pilot's @run takes its @turn_us as a flag. With 0 it must run a pair in one lane. Otherwise it
 * must run a pair in every lane, and give their mean cost. *@reason is always set, and the caller
 * frees it even after a failure. */
bool pilot_try_lanes(const struct pilot *pilot, bool *sound, struct note **reason,
                     struct error *err);
