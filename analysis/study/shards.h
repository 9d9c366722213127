/* What the shards of one study owe each other. */
#pragma once

#include "analysis/base/index.h"
#include "analysis/study/study.h"

/* Stands in for target number @index of all those of the @plan, whose shard is missing. */
struct target_record shards_stand_in(const struct plan *plan, size_t index);

/* The compiler and the root that targets have got, by what their recipes asked for.
 * Zero-initialised is empty. */
struct shard_tools {
    struct index places;
    struct strlist got, dirs;
};

/* Fails if a target of the @study in @dir asked for the same compiler and root as one of an earlier
 * study, and got others. */
bool shard_tools_add(struct shard_tools *tools, const struct study *study, const char *dir,
                     struct error *err);
void shard_tools_release(struct shard_tools *tools);
