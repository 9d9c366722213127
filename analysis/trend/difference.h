/* How the overhead changed from one set of studies to another. It points into their findings. */
#pragma once

#include "analysis/findings/findings.h"

/* The change of a workload's primary metric, of a package's mean, or of an overall mean. */
struct change {
    char *label;
    const char *target;   /* NULL for an overall mean */
    const char *workload; /* NULL for a mean */
    const char *arch;
    size_t sides[2];          /* the side that is compared, before and after */
    struct interval costs[2]; /* before and after, on the processors that are compared */
    struct figure figure;     /* after less before; without pairs if either has no interval */
    struct scope scope;       /* the processors that both have */
    struct note *reason;      /* why it has no figure, or no verdict; or NULL */
    struct notes differences; /* for a workload: what else differs, such as its compiler */
};

struct difference {
    const struct findings *bodies[2]; /* before and after */
    double margin_pct;
    struct change *changes;
    size_t count;
    /* Some change rests on one study before and one after, so its interval lacks the scatter
     * between studies. */
    bool one_sitting;
};

struct difference difference_of(const struct findings *before, const struct findings *after,
                                double margin_pct);
void difference_release(struct difference *difference);
