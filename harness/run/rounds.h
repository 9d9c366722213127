/* Measures the workloads of one target. They take turns on each layout, so that one relink
 * serves them all. */
#pragma once

#include "harness/run/trial.h"

/* Measures what is left of target number @index of the session @context. Its sides are ready. */
bool rounds_run(void *context, const struct target *target, size_t index, const struct side *sides,
                struct error *err);
/* Whether any of @target's workloads has rounds left to run. With the above, it is an errand. */
bool rounds_are_due(void *context, const struct target_record *target);
