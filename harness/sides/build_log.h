/* A build's log, as a study keeps it. */
#pragma once

#include "harness/sides/origin.h"
#include "harness/sides/stack.h"

/* Copies the log of the package on side number @side into the study, unless @whole only its two
 * ends, and returns where it is. */
char *build_log_keep(const struct builder *builder, const struct stack *stack, size_t side,
                     bool whole);
