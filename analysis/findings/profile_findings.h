/* What follows from one workload's profile: how many stacks frame pointers make whole, what each
 * unwinder costs, and which functions get slower. It points into the profile. NaN means unknown. */
#pragma once

#include "analysis/findings/cost.h"
#include "analysis/study/study.h"

/* A function, or with a NULL @name a whole file, and the share of all stacks that it spoils. */
struct culprit {
    const char *object;
    const char *name;
    enum frame_class frame;
    double skips_pct;  /* stacks that lack a caller because of it */
    double breaks_pct; /* stacks that end in it too early */
};

/* How well frame pointers unwind one side's stacks. */
struct benefit {
    double stacks;                          /* how many were sampled */
    struct interval classes[STACK_CLASSES]; /* the share of each class */
    struct interval whole;                  /* the share that are exact, or only skip callers */
    double with_main_pct[UNWINDER_KINDS];   /* the share in which each unwinder reached main() */
    /* The shares that break in rebuilt code, and in other code. A library's frames make no stack
     * whole while the program above it has none, so these tell what the package itself does. */
    double own_breaks_pct, other_breaks_pct;
    const char *worst_other; /* the file that is not rebuilt and breaks most stacks, or NULL */
    /* Worst first, as are the @functions; a break is worse than any skip. */
    struct culprit *objects;
    size_t object_count;
    struct culprit *functions;
    size_t function_count;
    struct culprit *stops; /* the objects in which walks by SFrame ended */
    size_t stop_count;
};

/* The share of the @stacks of a struct unwound whose class lies in [@first, @last]. */
struct interval benefit_share(const struct numbers *stacks, size_t first, size_t last);

/* What one way of sampling costs. The bytes and the time are for each sample. */
struct price {
    double bytes;
    double unwind_us;
    double lost_pct;
    double truncated_pct;
    struct interval slowdown;
};

/* What one unwinder achieves on one side, and what it needs. */
struct unwinder_figures {
    struct interval whole, exact; /* shares of the stacks, as in struct benefit */
    double unwind_us; /* for each stack; unknown for frame pointers, which the kernel follows */
    /* Its tables in the rebuilt files that ran; for frame pointers, the code that they add. */
    double disk_bytes;
    double mapped_bytes; /* its tables in all the files that a run maps */
    double heap_bytes;   /* that the unwinder holds for one process */
};

struct profile_findings {
    const struct profile *record;
    struct benefit benefits[MAX_SIDES];
    struct unwinder_figures unwinders[MAX_SIDES][UNWINDER_KINDS];
    struct cost costs[MAX_SIDES]; /* against the baseline; the first gives the baseline's shares */
    struct price *prices;         /* for each of the profile's ways of sampling */
    /* The size of stack copy that serves 99% of the samples; may be infinite. */
    double needed_bytes;
};

/* @workload must have a profile. */
struct profile_findings *profile_findings_new(const struct workload_record *workload,
                                              const struct plan *plan);
/* Accepts NULL. */
void profile_findings_free(struct profile_findings *findings);
