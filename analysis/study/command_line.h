/* The fpab command lines that reports suggest, quoted for a shell. The caller frees each. */
#pragma once

#include "analysis/study/study.h"

/* Makes a study like @study again, with the same options and seed. */
char *command_line_to_repeat(const struct study *study);
/* Goes on with the study of @suites in @dir. It extends @target to @factor times the pairs that it
 * first had, or with a @factor of 0 resumes the whole study. */
char *command_line_to_go_on(const struct strlist *suites, const char *dir, const char *target,
                            uint64_t factor);

/* A call of `fpab replicate`. All but @dir and @output may be NULL. */
struct replicate_line {
    const char *dir;
    const struct strlist *suites; /* to use in place of the study's recipes */
    const char *target;           /* the only one to measure */
    const char *options;          /* further words, which need no quoting */
    const char *policy_file;
    const char *output;
};

char *command_line_to_replicate(const struct replicate_line *line);
/* Measures @target of @suites into @output by @plan, but on any machine and with a new seed. */
char *command_line_for_lost(const struct plan *plan, const struct strlist *suites,
                            const char *target, const char *output);
/* @policy_file may be NULL. */
char *command_line_to_decide(const struct strlist *dirs, const char *policy_file);
/* Measures only @target of @study again, at the same commit and on any machine. */
char *command_line_for_target(const struct study *study, const struct target_record *target);
/* Finds the commit between @good and @bad at which the overhead of @side changed. A NULL @workload
 * stands for all those of @target. */
char *command_line_to_bisect(const struct plan *plan, size_t side, const char *target,
                             const char *workload, const char *good, const char *bad);
