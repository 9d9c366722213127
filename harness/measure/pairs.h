/* Measures the workloads of one target. Each workload is set up and probed, and gets a few pairs on
 * the default link. Then layouts are made in batches, and the workloads take turns on each batch,
 * so that one relink serves them all. analysis/stopping/stopping.h says when each has had enough.
 */
#pragma once

#include "harness/session/pipeline.h"

/* Returns the step that measures what is left of each of @session's targets. */
struct target_step pairs_step(struct session *session);
