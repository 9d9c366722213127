/* Measures the workloads of one target. Each workload is set up and probed. Then they take turns on
 * batches of layouts, so that each meets the host in many states, and so that a layout which needs
 * the linker serves them all. analysis/stopping/stopping.h says when each has had enough. */
#pragma once

#include "harness/session/pipeline.h"

/* Returns the step that measures what is left of each of @session's targets. */
struct target_step pairs_step(struct session *session);
