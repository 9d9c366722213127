/* What the files that a workload mapped have to do with its builds. It judges no proof. */
#pragma once

#include "harness/builder/stack.h"
#include "harness/exec/job.h"

/* Fills in all of @object but its path. */
void mapped_describe(struct object_record *object, const struct stack *stack, const char *path,
                     const struct outcome *traced);
/* Adds the warnings that @record's traces call for, and marks the sides that training missed. */
void mapped_review(struct workload_record *record, const struct stack *stacks,
                   const struct workload *workload);
