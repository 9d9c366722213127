/* Finds the fields of a model, without reading any relocation.
 *
 * Two real links, the probes, give each block a pair of shifts that no other block has. With its
 * blocks moved back, a probe differs from the base only in the fields. The two amounts by which a
 * field differs then name the block that it refers to. This treats calls, jump tables, unwind
 * tables, symbols and dynamic relocations alike. */
#pragma once

#include "harness/layout/model.h"

/* Gives the @count @blocks their probe gaps, and their output sections a size in which the probes
 * and all layouts have room. */
bool fields_plan_probes(struct block *blocks, size_t count, struct error *err);
/* Returns the gaps after the blocks of @plan in the link that is its probe number @probe. */
uint32_t *fields_probe_gaps(const struct model *plan, size_t probe);
/* Completes the @plan from the files at @links, which are the base and then the probes, and saves
 * the model at @path. Fails if they differ in any way that fields cannot explain. */
bool fields_find(const struct model *plan, char *const *links, const char *path, struct error *err);
