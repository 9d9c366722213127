/* The functions whose cost of frame pointers differs between two profiles. */
#pragma once

#include "analysis/findings/cost.h"

/* Each pair is before and after, in percent of the baseline's whole; NaN where it is not known. */
struct payer {
    char *name;
    char *object;
    double time_pct[2];
    double instructions_pct[2];
    bool shown; /* to have grown beyond chance, by time or by count */
};

struct payers {
    struct payer *items; /* those that are shown, or else the likeliest; the most first */
    size_t count;
};

/* Those that pay more in the profile that is @dearer than in the one that is @cheaper. */
struct payers payers_of(const struct profile *cheaper, const struct profile *dearer);
void payers_release(struct payers *payers);
