/* Automatic lanes take every free core, so they give cores back when another fpab needs one. */
#pragma once

#include "harness/measure/stages.h"

/* Whether another fpab waits for a core of @claim, while the workload of @stages has lanes to
 * spare. */
bool give_way_is_due(const struct claim *claim, const struct stages *stages);
/* Halves the lanes of all @count @workloads for good, and gives up the cores that none uses any
 * more. No pair may be running. */
void give_way(struct claim *claim, struct stages *workloads, size_t count);
