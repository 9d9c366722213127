/* Exact instruction and call counts, through Valgrind. */
#pragma once

#include "harness/exec/job.h"
#include "harness/profile/profile_builder.h"

/* Fills the zeroed @wrapped with a launch that runs @launch under the program @valgrind, and writes
 * its counts into @folder. Empties that folder first. */
bool callgrind_wrap(struct launch *wrapped, const struct launch *launch, const char *valgrind,
                    const char *folder, struct error *err);
/* Adds the counts in @folder to the profile of @side, which ran in @view. Removes @folder. */
bool callgrind_collect(struct profile_builder *builder, size_t side, const struct view *view,
                       const char *folder, struct error *err);
