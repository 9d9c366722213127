/* What results must have in common to be replicates. */
#pragma once

#include "analysis/findings/findings.h"

/* Those before IDENTITY_DEFINITION are the same for all workloads of a target. */
enum identity {
    IDENTITY_SOURCE,
    IDENTITY_COMPILER,
    IDENTITY_FLAGS,
    IDENTITY_BUILD,
    IDENTITY_DEFINITION,
    IDENTITY_METRIC,
    IDENTITY_LAYOUTS,
    IDENTITY_SPAN, /* the part of a server's life that was measured */
    IDENTITIES,
};

/* For each side of one plan, the place of the side with the same facts in another: 0 if there is
 * none, or if their baselines differ. */
struct side_map {
    size_t places[MAX_SIDES];
    bool any;
    bool exact; /* the plans have the same sides in the same order */
};

struct side_map side_map_of(const struct plan *from, const struct plan *to);

/* That part of @workload, on the sides that @map leads to. It is short enough to print, and NULL
 * where a study does not know, which fits anything. */
char *identity_of(enum identity part, const struct workload_findings *workload,
                  const struct side_map *map);
/* How its @own differs from the @usual, or NULL if it does not. */
struct note *identity_difference(enum identity part, const char *own, const char *usual);
