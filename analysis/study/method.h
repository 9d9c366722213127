/* Which statistics apply to a study. That depends on the origin of its sides: those that fpab ran
 * are compared in pairs, and imported ones are not. docs/method.md gives the formulas. */
#pragma once

#include "analysis/study/pairing.h"

struct method {
    /* Estimates the log ratio @of for @metric, which the caller releases. Sets *@has_zeros if a
     * value of zero left it without pairs. */
    struct estimate (*estimate)(const struct plan *plan, const struct workload_record *workload,
                                const char *metric, struct quotient of, bool *has_zeros);
    /* Takes the geometric mean of one target's workloads. */
    struct estimate (*combine)(const struct estimate *parts, size_t count);
    /* The samples are pairs that followed the plan and the seed. */
    bool paired;
    /* The figures claim what a flag costs, and not only how some ready files compare. */
    bool about_frames;
};

const struct method *method_of(const struct plan *plan);

/* Whether @workload ran on a single layout although its figure is a claim about frame pointers. The
 * figure may then lie far from the mean over layouts, and no number of pairs would show it. */
bool method_has_layout_error(const struct plan *plan, const struct workload_record *workload);
/* The standard deviation of that error, in the log ratio of @metric between the baseline and @side.
 * A workload whose files kept one place in memory has such an error too. Otherwise it is 0. */
double method_systematic_sd(const struct plan *plan, const struct workload_record *workload,
                            const char *metric, size_t side);
/* The share of the time in the few hottest cache lines of code, on the baseline or on @side,
 * whichever is larger. It is 0 if the study does not know. */
double method_hot_loop_pct(const struct workload_record *workload, size_t side);
