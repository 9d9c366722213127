/* The operations of any origin whose sides have a stack each as their state. origin.h has the
 * contracts. */
#pragma once

#include "harness/sides/origin.h"
#include "harness/sides/stack.h"

const struct stack *stack_sides_get(const struct sides *sides, size_t side);
/* Opens the workspaces of @side, which has this @label. Returns why it could not, or NULL. */
struct note *stack_sides_open_files(const struct sides *sides, size_t side, const char *label);

void stack_sides_close(struct sides *sides);
void stack_sides_surround(const struct sides *sides, size_t side, struct launch *launch);
const char *stack_sides_scratch(const struct sides *sides, size_t side);
char *stack_sides_name_file(const struct sides *sides, size_t side, const char *path);
char *stack_sides_find_copies(const struct sides *sides, const char *path, struct strlist *copies);
