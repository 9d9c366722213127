/* Profiles a study's workloads, apart from its timed runs. docs/profiles.md gives the method. */
#pragma once

#include "analysis/base/numbers.h"
#include "harness/session/pipeline.h"
#include "harness/session/session.h"

/* Whether instructions are counted under Valgrind. By default they are where cycles cannot be. */
enum counting { COUNTING_AUTO, COUNTING_ON, COUNTING_OFF };

struct profiler {
    struct session *session;    /* holds the study, and stores nothing */
    const struct store *store;  /* takes the profiles */
    const struct strlist *only; /* globs of the workloads to profile */
    struct numbers stack_sizes; /* bytes of stack to copy, rising from 0 for no copy */
    uint64_t frequency;
    uint64_t pairs; /* for stacks, and again for functions; 0: as time allows */
    double time_limit_s;
    bool few_stacks; /* nearly all the time goes to sampling functions, not stacks */
    enum counting counting;
    bool brief;  /* only stacks are counted, with one size, and one pair may be enough */
    bool again;  /* workloads that have a profile get a new one, even if theirs is not brief */
    bool failed; /* some workload could not be profiled */
};

/* Fails, with the remedy, unless this machine allows the sampling that @profiler asks for. */
bool profiler_check(const struct profiler *profiler, struct error *err);
/* Returns the step that profiles the workloads which have samples, and lack a profile. */
struct target_step profiler_step(struct profiler *profiler);
