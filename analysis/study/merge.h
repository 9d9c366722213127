/* Joins studies of different targets, such as the shards of one run. */
#pragma once

#include "analysis/study/store.h"

/* Writes the studies in @dirs as the new study @output. Fails if their plans or compilers differ,
 * or two have the same target. Targets that no shard brought are recorded as failed, so that a
 * report shows them and decisions still count them. */
bool merge_studies(struct store *store, const struct strlist *dirs, const char *output,
                   struct error *err);
