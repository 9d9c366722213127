/* Measures the workloads of one target. They take turns on each layout, so that one relink
 * serves them all. */
#pragma once

#include "harness/session/pipeline.h"

/* The step that measures what is left of each of @session's targets. */
struct target_step pairs_step(struct session *session);
