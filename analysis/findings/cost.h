/* Which functions a side's overhead comes from, and why, judging by a profile. */
#pragma once

#include "analysis/stats/estimate.h"
#include "analysis/study/profile.h"

/* Why a function got slower: it sets up a frame on each call, it lost a register, or it does no
 * more work than before, which points to its place in memory. */
enum cause { CAUSE_UNCLEAR, CAUSE_PROLOGUE, CAUSE_REGISTER, CAUSE_NO_MORE_WORK };

extern const char *const cause_names[];

/* One function on the baseline and on another side. The intervals of all functions hold together.
 * They are NaN for a function with too few samples to test. */
struct function_cost {
    const struct profile_function *function;
    const struct function_side *before, *after;
    double share_pct;             /* of the baseline's samples */
    struct interval share_change; /* of its share of the samples, in points */
    struct interval time_change;  /* of its samples, in points of all the baseline's samples */
    bool pays;                    /* it got slower beyond chance */
    double extra_instructions;    /* NaN unless instructions were counted */
    enum cause cause;
};

/* The baseline against one side. It points into the profile. */
struct cost {
    double rebuilt_pct;              /* the share of the baseline's CPU time in rebuilt code */
    double kernel_pct;               /* the share of the baseline's CPU time in the kernel */
    double instructions_pct;         /* the change in instructions; NaN unless they were counted */
    struct function_cost *functions; /* by falling change of time */
    size_t count;
};

struct cost cost_of(const struct profile *profile, size_t side);
/* A copy of @cost with only the functions that run more instructions, most first. */
struct cost cost_by_instructions(const struct cost *cost);
void cost_release(struct cost *cost);
