/* Runs the pairs of a pilot (see pilot.h). They are run as the workload's next samples would be, on
 * drawn layouts, so that those of the schedule that is chosen need not be run again. */
#pragma once

#include "harness/probe/pilot.h"
#include "harness/probe/probe.h"

struct pilot_pairs {
    struct probes *probes;
    uint64_t turn_us;            /* of the probes' early pairs */
    struct pair_run first_whole; /* the first early pair of whole runs, while turns are tried */
    uint64_t repeats;            /* how many pairs have run alone, and are no early pairs */
    double alone_s;              /* the longest that a pair has taken when it ran alone */
    /* Of two commits: the share of its time for which the base, and the head, waited when it ran
     * alone. Noise only adds to that, so these are the least that any run had. */
    double least_waiting[2];
};

struct pilot_pairs pilot_pairs_for(struct probes *probes);
void pilot_pairs_release(struct pilot_pairs *pairs);
/* Leaves only early pairs that have this turn. */
void pilot_pairs_set_turn(struct pilot_pairs *pairs, uint64_t turn_us);
/* The seconds that one pilot may take, or NaN for no limit. */
double pilot_pairs_budget_s(const struct trial *trial);
/* Runs and judges a pair whose sides run one after another, and adds it to @reading. */
bool pilot_pairs_run_alone(struct pilot_pairs *pairs, struct pilot_reading *reading,
                           struct error *err);
/* Runs @count more early pairs at once, with turns of @turn_us. Early pairs with other turns are
 * dropped. @together says that sides or lanes run at the same time. A side that fails, or whose
 * own report cannot be read, only sets *@broke. */
bool pilot_pairs_run(struct pilot_pairs *pairs, uint64_t turn_us, size_t count, bool together,
                     bool *broke, struct error *err);
/* Adds the sides of @reply to @reading. */
void pilot_reading_add(struct pilot_reading *reading, const struct reply *reply);
