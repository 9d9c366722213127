/* The studies on which one package's decision rests, whether there is one study or many. */
#pragma once

#include "analysis/decide/decisions.h"

/* It points into the findings. */
struct package_study {
    const struct study *study;
    const char *dir;                        /* NULL if the findings are those of this one study */
    const char *name;                       /* of its folder, for printing; NULL when @dir is */
    const struct target_findings *target;   /* the package in that study's own findings */
    const struct workload_findings *flawed; /* its workload with the decision's obstacle, or NULL */
    size_t workloads;                       /* how many of the package's workloads it supplies */
    bool covers; /* it is one of a few studies that have every workload between them */
};

struct package_studies {
    struct package_study *items;
    size_t count;
};

/* Lists the studies in the package's figures, and any other that keeps it undecided. */
struct package_studies package_studies_of(const struct decision *decision,
                                          const struct decisions *decisions);
/* The first study that has the decision's obstacle, or NULL. */
const struct package_study *package_studies_flawed(const struct package_studies *studies);
void package_studies_release(struct package_studies *studies);
