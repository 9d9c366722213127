/* For `fpab check`: finds the functions that differ between the builds of its two commits. */
#pragma once

#include "harness/sides/stack.h"

/* Compares the rebuilt files that @record's traces show, in the @stacks of all four sides. The
 * caller owns the result. */
struct changed_functions *changed_code_find(const struct stack *stacks,
                                            const struct workload_record *record);
