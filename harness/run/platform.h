/* All that the steps of a study need from outside. Tests put fakes in its place. */
#pragma once

#include "harness/builder/origin.h"
#include "harness/exec/runner.h"
#include "harness/host/host.h"

struct platform {
    struct runner runner;
    const struct host *host;
    const struct origin *origins[ORIGIN_KINDS];
};

static inline void platform_release(struct platform *platform)
{
    runner_release(&platform->runner);
}
