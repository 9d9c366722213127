/* Names the functions that made a workload slower, or made its frames cost more. */
#pragma once

#include "analysis/check/gate.h"

struct suspect {
    const struct changed_function *function;
    /* What it adds to the test's figure, in points of the workload's time; NaN without samples. */
    struct interval growth;
    bool changed; /* its own code differs between the commits */
};

struct suspects {
    struct suspect *items; /* the likeliest first */
    size_t count;
    size_t more; /* that are left out */
    /* Samples show that their time grew. Otherwise they are the functions whose code changed. */
    bool by_samples;
};

/* Whether @workload, which has ended, should be sampled: because it has failed by its figures, or
 * to see whether new code without frames runs. False unless the @plan has a change. */
bool suspects_want_samples(const struct plan *plan, const struct target_record *target,
                           const struct workload_record *workload);
/* The seconds for which to sample a target that has so many @workloads. */
double suspects_sampling_s(const struct plan *plan, size_t workloads);

/* Finds the suspects for a @test that has failed. The result points into @workload. */
struct suspects suspects_of(const struct plan *plan, const struct workload_record *workload,
                            enum gate_test test);
void suspects_release(struct suspects *suspects);
