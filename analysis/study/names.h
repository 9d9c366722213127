/* The names of targets and workloads, and the globs that choose them. */
#pragma once

#include "analysis/base/strlist.h"

/* Whether @name can be a target's or workload's: it names a folder, and heads a line. */
bool study_name_is_valid(const char *name);
/* Whether @glob matches TARGET, WORKLOAD or TARGET/WORKLOAD. */
bool study_glob_matches(const char *glob, const char *target, const char *workload);
/* A glob that matches just that @workload of @target. A NULL @workload stands for all of them. */
char *study_glob_of(const char *target, const char *workload);
/* Whether one of the @globs matches the workload. An empty list selects everything. */
bool study_selects(const struct strlist *globs, const char *target, const char *workload);
