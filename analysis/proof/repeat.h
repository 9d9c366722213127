/* The commands that make a study again, or add to it. */
#pragma once

#include "analysis/study/study.h"

void repeat_run(struct strbuf *out, const struct study *study);
void repeat_compare(struct strbuf *out, const struct study *study);
void repeat_import(struct strbuf *out, const struct study *study);
/* The one that brings @target of the study in @dir to @factor times its first pairs. */
char *repeat_extension(const struct plan *plan, const char *dir, const char *target,
                       uint64_t factor);
/* The one that adds a replicate of the evidence in @dir; of all targets if @target is NULL. */
char *repeat_replicate(const char *dir, const char *target);
/* The one that measures @target of @study alone, at the same commit, on any machine. */
char *repeat_target(const struct study *study, const struct target_record *target);
/* The one that finds the commit at which @side changed; a NULL @workload stands for all. */
char *repeat_bisect(const struct plan *plan, size_t side, const char *target, const char *workload,
                    const char *good, const char *bad);
