/* Makes a loaded suite build what a plan asks for, or what an earlier study measured. */
#pragma once

#include "harness/suite/suite.h"

/* Returns @target's first 'git' source, or 'path' that is a git checkout; NULL if it has none. */
const struct source *pin_git_source(const struct target *target);
/* Finds the repository to which a commit refers, and sets *@found to its first target. Libraries
 * count only if no measured target has a repository. Fails if there is none, or more than one. */
bool pin_find_repository(const struct target **found, const struct suite *suite, struct error *err);
/* Gives the targets the commit, flag set, root and compiler of @plan, and keeps only those of its
 * shard. Fails only if the plan has a commit that is malformed, or for which pin_find_repository()
 * fails. */
bool pin_to_plan(struct suite *suite, const struct plan *plan, struct error *err);
/* Makes the target of @record, and its libraries, prefer the sources and versions that @record
 * lists. If those cannot be fetched, the suite's own are still used. */
void pin_to_record(struct suite *suite, const struct target_record *record);
/* Prepares @suite for adding to the @study in @dir. Each target that has samples is pinned as by
 * pin_to_record(), unless its 'ref' has been edited since. A target that was given another root on
 * --resume gets that root again. */
void pin_to_study(struct suite *suite, const struct study *study, const char *dir);
