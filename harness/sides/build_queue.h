/* Makes the builds that a study lacks, in parallel: first the libraries, then the packages. The
 * state of each @supply here is a struct packages. */
#pragma once

#include "harness/sides/stack.h"

/* Builds for all targets. It reports a failed build through supply->fail(), and goes on. */
bool build_queue_run(struct supply *supply, struct error *err);
/* Opens the @stack of one side of @target, and builds the package again if it has left the cache.
 * A failure carries a note. */
bool build_queue_open(struct supply *supply, struct stack *stack, size_t target, size_t side,
                      struct error *err);
/* Copies the log of the package's build into the study, and returns the path of the copy. Unless it
 * must be @whole, only the two ends of a long log are kept. */
char *build_log_keep(const struct supply *supply, const struct stack *stack, size_t side,
                     bool whole);
