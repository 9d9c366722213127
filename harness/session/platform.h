/* The steps of a study reach the machine only through its platform: the process that runs
 * workloads, the CPUs and the clock, and the origins of sides. tests/fake has a made-up one. */
#pragma once

#include "harness/exec/runner.h"
#include "harness/host/host.h"
#include "harness/sides/origin.h"

struct platform {
    struct runner runner;
    const struct host *host;
    const struct origin *origins[ORIGIN_KINDS];
};

static inline void platform_release(struct platform *platform)
{
    runner_release(&platform->runner);
}
