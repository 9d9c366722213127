/* The result of `fpab check`: whether a change passes, and for each workload why. Like every
 * judgement it follows from the stored study alone, into which it points. */
#pragma once

#include "analysis/check/lost_frames.h"
#include "analysis/check/suspects.h"
#include "analysis/findings/findings.h"

/* From the best to the worst. The worst of its workloads is that of the whole check. */
enum check_result {
    CHECK_SKIPPED,   /* the workload fails only at the base, so there is nothing to compare with */
    CHECK_PASSED,    /* it is shown to be within the limit */
    CHECK_UNSETTLED, /* it passes, but a slowdown over the limit could not be excluded */
    CHECK_ERROR,     /* it could not be checked, for a reason that need not lie in the change */
    CHECK_FAILED,
};

extern const char *const check_result_names[];

struct workload_check {
    const struct workload_findings *findings;
    enum check_result result;
    const struct note *obstacle; /* why it has no figures, or NULL */
    enum side_commit blamed;     /* the commit at which the obstacle arose, if that is known */
    struct gate gate;
    struct lost_frames lost;
    struct suspects suspects[GATE_TESTS]; /* for each test that failed */
    bool output_changed; /* the sides of each commit print the same, but the commits do not */
};

struct check {
    const struct findings *findings;
    const struct code_change *change;
    struct workload_check *workloads; /* in the order of the findings */
    size_t count;
    enum check_result result; /* CHECK_ERROR if every workload was skipped */
    double measuring_s;
};

/* The plan of the @findings' study must have a change. */
struct check check_of(const struct findings *findings);
void check_release(struct check *check);

static inline bool check_result_passes(enum check_result result)
{
    return result < CHECK_ERROR;
}
