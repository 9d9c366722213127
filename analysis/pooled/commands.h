/* Tells apart the commands that `fpab measure` measured. Each command is a workload of its package,
 * and the same command is the same workload, whatever the studies call them. */
#pragma once

#include "analysis/pooled/replicates.h"

/* Fills the @renames of the @count @sittings, which must be oldest first. Afterwards two results of
 * a package have the same name only if they are of the same command. A suite's workloads keep their
 * names, and so does every workload of a package that has nightly runs of a suite. */
void commands_find_names(struct sitting *sittings, size_t count);
/* Applies the @renames of @sitting to its study, which must have no findings yet. */
void commands_rename(struct sitting *sitting);
