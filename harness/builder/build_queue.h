/* Makes the builds that a pipeline lacks, in parallel: libraries first, then packages. */
#pragma once

#include "harness/run/pipeline.h"

bool building_run(struct pipeline *pipeline, struct error *err);
/* Opens side number @index of @target, and makes the package unless it is cached. */
bool building_ensure(struct pipeline *pipeline, struct side *side, size_t target, size_t index,
                     unsigned jobs, struct error *err);
/* Copies the package's log into the study, unless @whole only its two ends, and returns where it
 * is. */
char *building_keep_log(const struct session *session, const struct side *side, size_t index,
                        bool whole);
