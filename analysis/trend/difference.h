/* How the cost changed from one body of evidence to another. It points into both. */
#pragma once

#include "analysis/findings/findings.h"

/* Of a workload's primary metric, a package's mean, or an overall mean. */
struct change {
    char *label;
    const char *target;   /* NULL for an overall mean */
    const char *workload; /* NULL for a mean */
    const char *arch;
    size_t sides[2];          /* before and after */
    struct interval costs[2]; /* on the processors that are compared */
    struct figure figure;     /* without pairs if one of the two has no interval */
    struct scope scope;       /* the processors that both have */
    struct note *reason;      /* why it has no figure, or no verdict; or NULL */
    struct notes differences; /* of a workload: in what it is not what it was before */
};

struct difference {
    const struct findings *bodies[2];
    double margin_pct;
    struct change *changes;
    size_t count;
    bool one_sitting; /* some change rests on one of each, so its interval lacks their scatter */
};

struct difference difference_of(const struct findings *before, const struct findings *after,
                                double margin_pct);
void difference_release(struct difference *difference);
