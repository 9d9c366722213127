/* Makes the builds that a study lacks, in parallel: libraries first, then packages. The builder's
 * state is its packages. */
#pragma once

#include "harness/sides/origin.h"
#include "harness/sides/stack.h"

bool build_queue_run(struct builder *builder, struct error *err);
/* Opens side number @side of @target, and makes the package if it has left the cache since. Returns
 * why it could not, or NULL. */
struct note *build_queue_open(struct builder *builder, struct stack *stack, size_t target,
                              size_t side);
