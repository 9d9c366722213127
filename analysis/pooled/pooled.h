/* The findings of several studies together. Figures are pooled over the replicates. What describes
 * single runs, such as a profile, comes from each workload's representative replicate. */
#pragma once

#include "analysis/pooled/replicates.h"

/* Replaces @figure and @scope with the result of @pool, after pools_settle(). */
void pooled_take(struct figure *figure, struct scope *scope, const struct pool *pool,
                 double margin_pct);

/* The findings point into @replicates. The study of each representative must be whole. */
struct findings pooled_findings(const struct replicates *replicates);
