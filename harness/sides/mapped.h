/* What the files that a workload mapped have to do with its builds. It judges no proof. */
#pragma once

#include "harness/exec/job.h"
#include "harness/sides/stack.h"

/* Fills in all of @object but its path. */
void mapped_describe(struct object_record *object, const struct stack *stack, const char *path,
                     const struct outcome *traced);
/* Notes whether the file at @path, which @side mapped, is not that side's alone. */
void mapped_find_sharing(struct object_record *object, const struct stack *stacks, size_t count,
                         size_t side, const char *path);
/* As the origin's operation. */
enum provenance mapped_provenance(const struct stack *stack, const char *path,
                                  const struct image *image, uint64_t address, const char **input);
/* Adds the warnings that @record's traces call for, and marks the sides that training missed. */
void mapped_review(struct workload_record *record, const struct stack *stacks,
                   const struct workload *workload);
