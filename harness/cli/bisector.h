/* Drives the search for a commit: measures the ends of every workload, and follows the one whose
 * ends differ most clearly. */
#pragma once

#include "analysis/bisect/bisection.h"
#include "harness/cli/bisect_steps.h"

/* The search by one workload. */
struct trail {
    const char *workload;
    struct search search;
    struct notes reasons;
    struct strlist studies;
};

struct bisector {
    struct steps *steps; /* borrowed, like the next two */
    const struct target *target;
    const struct observer *observer;
    struct trail *trails; /* one for each of the target's workloads */
    struct trail *followed;
    double cpu_s; /* of a run in the last study */
    struct strlist others;
    struct payers payers;
    char *unprofiled;
};

/* Ends with a search that is over, unless no workload can be measured at both ends. */
bool bisector_run(struct bisector *bisector, const struct commits *commits, struct error *err);
/* It points into the @bisector and the @plan. */
struct bisection bisector_result(const struct bisector *bisector, const struct plan *plan,
                                 bool first_parent);
void bisector_release(struct bisector *bisector);
