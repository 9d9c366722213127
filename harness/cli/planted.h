/* Runs the real engine on effects of known size. */
#pragma once

#include "analysis/stats/calibration.h"
#include "harness/session/platform.h"

enum { PLANTED_EFFECTS = 4 };

struct calibration_run {
    struct calibration effects[PLANTED_EFFECTS]; /* the first is A/A */
    uint64_t pairs;                              /* in each study */
    enum schedule schedule;
    double run_s;
    double pair_s;
};

/* Repeats a small study of each effect in turn, @repeats times or (with 0) for about @seconds.
 * @plan gives the pairs, the schedule, the CPUs and the seed. */
bool calibrate(struct calibration_run *run, const struct plan *plan, uint64_t repeats,
               double seconds, struct platform *platform, const struct observer *observer,
               struct error *err);
