/* The part of `fpab measure` that follows the suite: it measures until there is a decision, counts
 * the stacks that frame pointers make whole, and prints both. */
#pragma once

#include "harness/cli/study_options.h"

/* Does what run_suites() does, and then the above. A package that is undecided gets more pairs if a
 * few minutes should settle it, unless the @options say how long to measure. A machine that forbids
 * sampling is no error: the stacks are then not counted. With --dry-run or --recheck it does only
 * what run_suites() does. */
bool answer_suites(struct invocation *call, const struct study_options *options,
                   const struct strlist *suites, struct error *err);
