/* What frame pointers buy, from a profile. */
#pragma once

#include "analysis/stats/estimate.h"
#include "analysis/study/profile.h"

/* A function, or with a NULL @name a whole object, and the stacks that it spoils. */
struct culprit {
    const char *object;
    const char *name;
    enum frame_class frame;
    double skips_pct;
    double breaks_pct;
};

/* Of one side. It points into the profile. */
struct benefit {
    double stacks;
    struct interval classes[STACK_CLASSES];
    struct interval whole; /* exact, or with callers skipped */
    double with_main_pct[UNWINDER_KINDS];
    struct culprit *objects; /* both worst first, and a break is worse than any skip */
    size_t object_count;
    struct culprit *functions;
    size_t function_count;
    struct culprit *stops; /* the objects in which walks by SFrame ended */
    size_t stop_count;
};

/* The share of the @stacks, as a profile has them, whose class lies in [@first, @last]. */
struct interval benefit_share(const struct numbers *stacks, size_t first, size_t last);
struct benefit benefit_of(const struct profile *profile, size_t side);
void benefit_release(struct benefit *benefit);

/* One way of sampling, for each sample. */
struct price {
    double bytes;
    double unwind_us;
    double lost_pct;
    double truncated_pct;
    struct interval slowdown;
};

struct price benefit_price(const struct sampling_cost *cost);
/* The copy of the stack that serves 99% of the samples: infinite if the largest one tried is too
 * small, NaN without whole stacks. */
double benefit_needed_bytes(const struct profile *profile);
