/* Cuts the code of a link into the blocks of a model, and has the linker place them. */
#pragma once

#include "harness/layout/linker.h"
#include "harness/layout/model.h"

/* Links once without gaps, in @folder, and reads the linker's map. Gives the empty @plan its facts,
 * and its blocks, which the caller frees as *@blocks. They have no probe gaps yet, and know nothing
 * of their output section but its number. Fails if the map does not account for all of the code, or
 * if too few functions would be followed by a gap. */
bool blocks_find(struct model *plan, struct block **blocks, const struct linker *linker,
                 const char *folder, struct error *err);
/* Makes a real link in @folder, in which these @gaps follow the blocks of @plan. Sets *@seconds to
 * how long the linker ran. */
bool blocks_link(const struct model *plan, const uint32_t *gaps, const struct linker *linker,
                 const char *folder, double *seconds, struct error *err);
