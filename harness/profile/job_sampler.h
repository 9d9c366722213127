/* Samples the processes of a job while the runner performs it. To use it:
 *
 *   1. fill in the sampling, and let sampling_plan() fit it to this machine;
 *   2. give each side that is to be sampled a sink;
 *   3. run the job with the hooks that job_sampler_start() returns;
 *   4. call job_sampler_finish(), whether or not the job succeeded.
 *
 * Steps 2 to 4 may be repeated. Nothing is left to release after step 4. */
#pragma once

#include "analysis/study/series.h"
#include "harness/exec/runner.h"
#include "harness/process/observer.h"
#include "harness/profile/file_samples.h"
#include "harness/profile/sampler.h"

struct job_sampler {
    /* Set by the caller: */
    struct sampling sampling;
    struct sample_sink *sinks[MAX_SIDES]; /* NULL for a side that is not sampled */
    uint8_t order[MAX_SIDES];             /* the side of each launch, in the order of starting */
    bool one_at_a_time; /* each launch ends before the next starts, so its rings can be freed */
    /* If set, side 0 is sampled by stopping it once @refused is true, and is counted here. */
    struct file_samples *fallback;
    /* If set, @observer is told of this @activity, and of the time since @started_s. */
    const struct observer *observer;
    const char *activity;
    double started_s;

    /* The kernel has refused to sample. The caller may set this too, and it stays set. */
    bool refused;
    struct error why_refused;

    /* Private: */
    struct job_hooks hooks;
    struct sampler samplers[MAX_SIDES];
    pid_t to_stop; /* side 0 while it is the latest launch, and otherwise 0 */
    pid_t runner;  /* its parent, which inherits a daemon that goes into the background */
};

/* Returns the hooks with which to run one job. They point into @job, which must not move. */
const struct job_hooks *job_sampler_start(struct job_sampler *job);
/* Passes the last samples to the sinks, adds to their counts of lost ones, and closes the rings. */
void job_sampler_finish(struct job_sampler *job);
