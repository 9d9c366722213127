/* All that the steps of a study need from outside. Tests put fakes in its place. */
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
