/* One workload with all the stages that its pairs go through. pair/trial.h lists them. */
#pragma once

#include "harness/probe/probe.h"

/* Its members point at each other, so it must not move. */
struct stages {
    struct trial trial;
    struct setup setup;
    struct probes probes;
    struct pair_runner runner;
    struct judge judge;
    bool wants_samples; /* it has ended under `fpab check`, and its functions are to be sampled */
};

/* A check may go on to sample a workload that has ended. */
static inline bool stages_will_run(const struct stages *stages)
{
    return workload_is_live(stages->trial.record) || stages->wants_samples;
}

/* Links the stages for workload number @workload of @target. It runs nothing. */
void stages_init(struct stages *stages, struct session *session, struct target_record *target,
                 struct sides *sides, size_t workload);
void stages_release(struct stages *stages);
