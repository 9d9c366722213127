/* What the results of two studies must have in common to be replicates of each other. */
#pragma once

#include "analysis/findings/findings.h"

/* The parts that are compared. Those before IDENTITY_LIBRARIES are alike for a whole target. */
enum identity {
    IDENTITY_SOURCE, /* of the package itself */
    IDENTITY_COMPILER,
    IDENTITY_FLAGS,
    IDENTITY_BUILD,
    IDENTITY_LIBRARIES, /* the sources of the rebuilt libraries, which depend on the command */
    IDENTITY_DEFINITION,
    IDENTITY_METRIC,
    IDENTITY_LAYOUTS,
    IDENTITY_SPAN, /* the part of a server's life that was measured */
    IDENTITIES,
};

/* Matches the sides of two plans by their facts, whatever their labels and their order. */
struct side_map {
    /* By side of the first plan: its place in the second, or 0 for none. */
    size_t places[MAX_SIDES];
    bool any;   /* the baselines are alike, and some other side has a match */
    bool exact; /* the plans have the same sides in the same order */
};

struct side_map side_map_of(const struct plan *from, const struct plan *to);

/* Describes that @part of @workload, on the sides that @map leads to, briefly enough to print. The
 * caller frees it. NULL means that the study does not know, which matches anything. */
char *identity_of(enum identity part, const struct workload_findings *workload,
                  const struct side_map *map);
/* A note that the description @own differs from the @usual one, or NULL if they match. */
struct note *identity_difference(enum identity part, const char *own, const char *usual);
