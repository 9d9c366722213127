/* The one place where replicates become figures. */
#pragma once

#include "analysis/pooled/replicates.h"
#include "analysis/stats/pool.h"

struct pool_entry replicate_entry(const struct replicate *replicate,
                                  const struct estimate *estimate);
/* Replaces @figure and @scope with what the settled @pool gives. */
void pooled_take(struct figure *figure, struct scope *scope, const struct pool *pool,
                 double margin_pct);
/* For a tree whose workloads have their replicates, and their leads' figures. */
void pooled_figures_find(struct findings *findings);
