/* Where a variant's overhead comes from, from a profile. */
#pragma once

#include "analysis/stats/estimate.h"
#include "analysis/study/profile.h"

enum cause { CAUSE_UNCLEAR, CAUSE_PROLOGUE, CAUSE_REGISTER, CAUSE_NO_MORE_WORK };

extern const char *const cause_names[];

/* Both intervals hold for all the functions that were tested, together. */
struct function_cost {
    const struct profile_function *function;
    const struct function_side *before, *after;
    double share_pct;             /* of the baseline's samples */
    struct interval share_change; /* in points */
    struct interval time_change;  /* in points of the baseline's samples */
    bool pays;                    /* an interval lies above zero, and the time rose */
    double extra_instructions;    /* NaN without counts */
    enum cause cause;
};

/* The baseline against one side. It points into the profile. */
struct cost {
    double rebuilt_pct; /* of the baseline's CPU time */
    double kernel_pct;
    double instructions_pct;         /* NaN without counts */
    struct function_cost *functions; /* by falling change of time */
    size_t count;
};

struct cost cost_of(const struct profile *profile, size_t side);
/* Copies of the functions that run more instructions, most first. */
struct cost cost_by_instructions(const struct cost *cost);
void cost_release(struct cost *cost);
