/* Exact instruction and call counts, through Valgrind. */
#pragma once

#include "harness/exec/job.h"
#include "harness/profile/profile_builder.h"

/* Makes the zeroed @wrapped run @launch under @valgrind, with its counts in @folder. */
bool callgrind_wrap(struct launch *wrapped, const struct launch *launch, const char *valgrind,
                    const char *folder, struct error *err);
/* Adds those counts to @builder as @side's, and removes @folder. */
bool callgrind_collect(struct profile_builder *builder, size_t side, const struct view *view,
                       const char *folder, struct error *err);
