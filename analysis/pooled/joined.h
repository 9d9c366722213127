/* A package's mean where no single study has all its workloads, as when `fpab measure` measured
 * each command by itself. It is joined from the workloads' pooled figures, which must be ready. */
#pragma once

#include "analysis/pooled/replicates.h"

/* The mean over the workloads of @target that have a figure for @side. It is that on @processor,
 * and has no pairs if one of them is missing there. With NULL, each workload counts with its mean
 * over the processors that it has. */
struct estimate joined_mean(const struct target_findings *target, size_t side,
                            const char *processor);
/* Adds that mean to @pool for each processor that has all those workloads, and no entry yet. */
void joined_add_processors(struct pool *pool, const struct target_findings *target, size_t side);
