/* Sets what a change does to one workload against the slowdown that the policy allows. The same
 * rule says when measuring may stop, and what its result is. docs/method.md gives the reasons. */
#pragma once

#include "analysis/study/pairing.h"

/* The time is the head's against the base's, as the geometric mean of the builds without and with
 * frames. The overhead is the cost of frames at the head against their cost at the base. */
enum gate_test { GATE_TIME, GATE_OVERHEAD, GATE_TESTS };

/* Where an interval lies, from the best case to the worst. */
enum standing {
    STANDING_WITHIN,      /* all of it is within the limit */
    STANDING_OPEN,        /* it holds the limit, and either the estimate is within or it holds 0 */
    STANDING_UNKNOWN,     /* there are too few pairs for an interval */
    STANDING_LIKELY_OVER, /* it holds the limit but not 0, and the estimate is over the limit */
    STANDING_OVER,        /* all of it is over the limit */
};

struct gate {
    /* They hold however often one looks, and for all workloads of the study together. */
    struct interval intervals[GATE_TESTS];
    enum standing standings[GATE_TESTS];
    enum standing worst;
    size_t pairs, units;
    bool stuck; /* more pairs would hardly narrow the intervals, as on a single layout */
};

/* Judges the pairs that @workload has so far. The @plan must have a change. The intervals are a
 * little narrower once the workload's @stopped_by says that it ended without a clear answer. */
struct gate gate_of(const struct plan *plan, const struct workload_record *workload);
/* Why measuring may end now, or STOP_NONE if more pairs could still change the result. */
enum stop_reason gate_stop(const struct gate *gate);
/* A forecast of how many pairs in all would settle @gate, if its estimates hold. */
double gate_pairs_needed(const struct gate *gate, double limit_pct);

/* Whether a workload fails by a test that has this @standing when measuring ends. */
static inline bool standing_fails(enum standing standing)
{
    return standing >= STANDING_LIKELY_OVER;
}
