/* The lock of each core, and the queue for it. claim.h and build_share.h are made of these.
 *
 * The lock is on the core's folder in /sys, which every user can open and nobody has to clean up.
 * A measurement holds it exclusively, and builds share it. Whoever waits for a core posts a notice
 * on it, and nobody takes a core for which another has waited longer. */
#pragma once

#include <sched.h>

#include "harness/process/waiting.h"

struct core_lock {
    cpu_set_t cpus; /* those of the core's CPUs for which it was opened */
    int fd;         /* -1 on a system without /sys, where every core counts as free */
    bool held;
};

struct core_locks {
    struct core_lock *items;
    size_t count;
};

/* Opens the lock of each core that has one of @cpus, the lowest first, and takes none. */
struct core_locks core_locks_open(const cpu_set_t *cpus);
/* Never waits. @operation is LOCK_EX or LOCK_SH. */
bool core_lock_try(struct core_lock *lock, int operation);
/* Unlocks the core, also for the forked processes that share the descriptor. */
void core_lock_drop(struct core_lock *lock);
/* Whether another process has @activity on the core, and began it before @own. A suspended process
 * does not count, so that Ctrl-Z on one that waits holds up nobody. */
bool core_lock_has_earlier(const struct core_lock *lock, enum activity activity, struct notice own);
/* Tells who is in the way of the wait @own on all these cores, if a message is due. */
void core_locks_tell(const struct core_locks *locks, struct notice own, struct waiting *waiting);
void core_locks_release(struct core_locks *locks);
