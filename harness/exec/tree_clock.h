/* The CPU time of a process tree by the kernel's inherited counter. Unlike rusage it sees children
 * that nobody waits for, but it also counts the time that a hypervisor takes away. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct tree_clock {
    int all, first;
};

#define TREE_CLOCK_INIT                                                                            \
    {                                                                                              \
        -1, -1                                                                                     \
    }

/* Counts from @pid's next exec. Where that is refused, it reads as 0. */
void tree_clock_open(struct tree_clock *clock, pid_t pid);
/* Also tells whether the first process had @company. */
double tree_clock_read(const struct tree_clock *clock, bool *company);
void tree_clock_release(struct tree_clock *clock);
