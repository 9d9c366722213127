/* Measures the workloads of one target. They take turns on each layout, so that one relink
 * serves them all. */
#pragma once

#include "harness/run/trial.h"

/* Measures what is left of target number @index, whose sides are ready. */
bool rounds_run(struct session *session, const struct target *target, size_t index,
                const struct side *sides, struct error *err);
/* Whether any of @target's workloads has rounds left to run. */
bool rounds_are_due(const struct target_record *target);
/* Records why @target cannot go on. Fails only if that cannot be stored. */
bool rounds_fail_target(struct session *session, struct target_record *target, const char *message,
                        struct error *err);
