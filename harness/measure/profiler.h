/* Profiles a study's workloads, apart from its timed runs. docs/profiles.md gives the method. */
#pragma once

#include "analysis/base/numbers.h"
#include "harness/session/pipeline.h"
#include "harness/session/session.h"

enum counting { COUNTING_AUTO, COUNTING_ON, COUNTING_OFF };

struct profiler {
    struct session *session;   /* holds the study, and stores nothing */
    const struct store *store; /* takes the profiles */
    const struct strlist *only;
    struct numbers stack_sizes; /* rising, from 0 for frame pointers alone */
    uint64_t frequency;
    uint64_t pairs; /* of each kind; 0: by time */
    double time_limit_s;
    bool few_stacks; /* nearly all of that time goes to functions */
    enum counting counting;
    bool again;
    bool failed; /* some workload could not be profiled */
};

/* Whether this machine lets the profiler work at all. */
bool profiler_check(const struct profiler *profiler, struct error *err);
/* The step that profiles the workloads which have samples, and lack a profile. */
struct target_step profiler_step(struct profiler *profiler);
