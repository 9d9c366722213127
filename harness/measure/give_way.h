/* Automatic lanes take every free core, so they give cores back when another fpab needs one. */
#pragma once

#include "harness/measure/stages.h"

/* Whether another fpab waits for a core of @claim, while the workload of @stages has lanes to
 * spare. */
bool give_way_is_due(const struct claim *claim, const struct stages *stages);
/* Gives up the cores that none of the @count @workloads will run on. Their lanes must have been
 * chosen, and no pair may be running. */
void give_way_unused(struct claim *claim, const struct stages *workloads, size_t count);
/* Halves the lanes of all the workloads for good, and then does the same. */
void give_way(struct claim *claim, struct stages *workloads, size_t count);
