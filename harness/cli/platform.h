/* Opens the real platform. build/fpab-fake is linked with tests/fake/platform.c in place of this.
 */
#pragma once

#include "harness/session/platform.h"

/* Fills the zeroed @platform. Call it early: the runner is a fork, and keeps whatever is open. */
bool platform_open(struct platform *platform, struct error *err);
/* The platform's host alone, for a command that only asks about the machine. */
const struct host *platform_host(void);
