/* Layouts and workspaces for all the builds under a target's sides. origin.h has the contracts. */
#pragma once

#include <sched.h>

#include "harness/builder/stack.h"

bool relinker_enter(const struct stack *stacks, size_t count, size_t workload, struct error *err);
struct note *relinker_vary(const struct stack *stacks, struct workload_record *record,
                           size_t workload);
bool relinker_draw(const struct stack *stacks, size_t count, uint64_t seed, const cpu_set_t *own,
                   struct note **failure, struct error *err);
bool relinker_restore(const struct stack *stacks, size_t count, struct error *err);
