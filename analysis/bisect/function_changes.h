/* The functions whose cost of frame pointers differs between two profiles. */
#pragma once

#include "analysis/findings/cost.h"

/* What frame pointers cost one function in the cheaper profile and in the costlier one, in percent
 * of the whole baseline. NaN means unknown. */
struct function_change {
    char *name;
    char *object;
    double time_pct[2];
    double instructions_pct[2];
    bool shown; /* its cost grew beyond chance, in time or in instructions */
};

struct function_changes {
    struct function_change
        *items; /* those that are shown, or else the likeliest; the largest first */
    size_t count;
};

/* The functions whose cost is higher in the profile @costlier than in @cheaper. */
struct function_changes function_changes_of(const struct profile *cheaper,
                                            const struct profile *costlier);
void function_changes_release(struct function_changes *function_changes);
