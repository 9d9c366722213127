#include "harness/host/core_locks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>

#include "harness/host/cpus.h"
#include "harness/process/process.h"

struct core_locks core_locks_open(const cpu_set_t *cpus)
{
    struct core_locks locks = {0};
    AUTO_FREE size_t *cores = xcalloc(CPU_SETSIZE, sizeof(*cores));
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, cpus))
            continue;
        size_t core = cores_find(cpu), at = 0;
        while (at < locks.count && cores[at] != core)
            at++;
        if (at == locks.count) {
            AUTO_FREE char *path = xasprintf(CPU_DIR "/cpu%zu", core);
            ARRAY_PUSH(locks.items, locks.count)->fd =
                open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
            cores[at] = core;
        }
        CPU_SET(cpu, &locks.items[at].cpus);
    }
    return locks;
}

bool core_lock_try(struct core_lock *lock, int operation)
{
    lock->held = lock->fd < 0 || flock(lock->fd, operation | LOCK_NB) == 0 || errno != EWOULDBLOCK;
    return lock->held;
}

void core_lock_drop(struct core_lock *lock)
{
    if (lock->held && lock->fd >= 0)
        flock(lock->fd, LOCK_UN);
    lock->held = false;
}

bool core_lock_has_earlier(const struct core_lock *lock, enum activity activity, struct notice own)
{
    AUTO(notices) others = notices_read(lock->fd);
    for (size_t i = 0; i < others.count; i++)
        if (others.items[i].activity == activity && notice_is_before(others.items[i], own) &&
            !process_is_suspended(others.items[i].pid))
            return true;
    return false;
}

static bool is_waiting(struct notice notice)
{
    return notice.activity == ACTIVITY_WAITING_TO_MEASURE ||
           notice.activity == ACTIVITY_WAITING_TO_BUILD;
}

/* Builds never hold each other up. */
static bool is_in_the_way(struct notice other, struct notice own)
{
    bool measures =
        other.activity == ACTIVITY_MEASURING || other.activity == ACTIVITY_WAITING_TO_MEASURE;
    return other.pid != own.pid && (measures || own.activity == ACTIVITY_WAITING_TO_MEASURE) &&
           (!is_waiting(other) || notice_is_before(other, own));
}

/* Those that hold a core come first. */
static int compare_obstacles(const void *first, const void *second)
{
    const struct notice *a = first, *b = second;
    return is_waiting(*a) != is_waiting(*b) ? COMPARE(is_waiting(*a), is_waiting(*b))
                                            : COMPARE(a->since_cs, b->since_cs);
}

void core_locks_tell(const struct core_locks *locks, struct notice own, struct waiting *waiting)
{
    if (!waiting_is_due(waiting))
        return;
    AUTO(notices) obstacles = {0};
    cpu_set_t all = {0}, used = {0};
    for (const struct core_lock *lock = locks->items; lock < locks->items + locks->count; lock++) {
        AUTO(notices) others = notices_read(lock->fd);
        CPU_OR(&all, &all, &lock->cpus);
        for (const struct notice *other = others.items; other < others.items + others.count;
             other++)
            if (is_in_the_way(*other, own)) {
                *ARRAY_PUSH(obstacles.items, obstacles.count) = *other;
                CPU_OR(&used, &used, &lock->cpus);
            }
    }
    array_sort(obstacles.items, obstacles.count, sizeof(*obstacles.items), compare_obstacles);
    AUTO_FREE char *list = cpus_format(obstacles.count ? &used : &all);
    AUTO_FREE char *doing = xasprintf("using CPU %s", list);
    waiting_tell(waiting, doing, &obstacles);
}

void core_locks_release(struct core_locks *locks)
{
    for (size_t i = 0; i < locks->count; i++)
        fd_close_at(&locks->items[i].fd);
    free(locks->items);
    *locks = (struct core_locks){0};
}
