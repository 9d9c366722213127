/* Splits the events into sets that the PMU can count at once. Pairs take the sets in turn. */
#pragma once

#include "analysis/study/study.h"
#include "harness/exec/counters.h"

struct passes {
    struct strlist *sets; /* at least one, which may be empty */
    size_t count;
    struct absence *absent;
    size_t absent_count;
};

/* Tries the events on this process. @always, unless NULL, is a counter that every set holds. */
void passes_plan(struct passes *passes, const struct pmu *pmu, const struct strlist *events,
                 const char *always);
void passes_release(struct passes *passes);
