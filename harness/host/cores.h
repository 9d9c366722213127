/* CPUs that are sibling threads of one core. */
#pragma once

#include <sched.h>
#include <stdbool.h>

/* Names a CPU's core by its lowest CPU. */
typedef size_t core_finder(size_t cpu);

/* This machine's. */
core_finder cores_find;

size_t cores_count(core_finder *core_of, const cpu_set_t *set);
/* The highest @count of @set, with as few siblings among them as can be. */
cpu_set_t cores_take(core_finder *core_of, const cpu_set_t *set, size_t count);
/* The CPU of @set for a server's client: one with the fewest siblings there, and then the lowest.
 */
cpu_set_t cores_take_apart(core_finder *core_of, const cpu_set_t *set);
bool cores_overlap(core_finder *core_of, const cpu_set_t *a, const cpu_set_t *b);
