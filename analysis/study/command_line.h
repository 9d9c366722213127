/* The fpab command lines that reports suggest, quoted for a shell. The caller frees each. */
#pragma once

#include "analysis/study/study.h"

/* Makes a study like @study again, with the same options and seed. */
char *command_line_to_repeat(const struct study *study);
/* Extends @target of the study in @dir to @factor times the pairs that it first had. */
char *command_line_to_extend(const struct plan *plan, const char *dir, const char *target,
                             uint64_t factor);
/* Adds a replicate of the studies in @dir: of @target, or of all targets if that is NULL. */
char *command_line_to_replicate(const char *dir, const char *target);
/* Measures only @target of @study again, at the same commit and on any machine. */
char *command_line_for_target(const struct study *study, const struct target_record *target);
/* Finds the commit between @good and @bad at which the overhead of @side changed. A NULL @workload
 * stands for all those of @target. */
char *command_line_to_bisect(const struct plan *plan, size_t side, const char *target,
                             const char *workload, const char *good, const char *bad);
