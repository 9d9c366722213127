#include "harness/host/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/host/cpus.h"
#include "harness/process/interrupt.h"

#define PERFORMANCE_CORES "/sys/devices/cpu_core/cpus"

/* Locks the core's folder in /sys, which every user can open and nobody has to clean up. */
static void try_cpu(struct claim *claim, size_t cpu, int operation)
{
    size_t core = cores_find(cpu);
    if (!CPU_ISSET(core, &claim->cores)) {
        AUTO_FREE char *path = xasprintf(CPU_DIR "/cpu%zu", core);
        int lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (lock >= 0 && flock(lock, operation | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
            close(lock);
            return;
        }
        *ARRAY_PUSH(claim->locks, claim->lock_count) = lock;
        CPU_SET(core, &claim->cores);
    }
    CPU_SET(cpu, &claim->cpus);
}

/* From the top: CPU 0 takes the most interrupts. */
static void try_set(struct claim *claim, const cpu_set_t *set, size_t count, int operation,
                    bool siblings)
{
    for (size_t cpu = CPU_SETSIZE; cpu-- > 0;)
        if (CPU_ISSET(cpu, set) && (size_t)CPU_COUNT(&claim->cpus) < count &&
            (siblings || !CPU_ISSET(cores_find(cpu), &claim->cores)))
            try_cpu(claim, cpu, operation);
}

bool claim_exclusive(struct claim *claim, const cpu_set_t *candidates, size_t count,
                     const struct observer *observer, struct error *err)
{
    /* Isolated CPUs are the quietest; on a hybrid, the performance cores come next. */
    cpu_set_t choices[] = {cpus_read(CPU_DIR "/isolated"), cpus_read(PERFORMANCE_CORES),
                           *candidates};
    for (bool told = false;; told = true) {
        for (int siblings = 0; siblings < 2; siblings++)
            for (size_t i = 0; i < COUNT_OF(choices); i++) {
                CPU_AND(&choices[i], &choices[i], candidates);
                try_set(claim, &choices[i], count, LOCK_EX, siblings);
            }
        if ((size_t)CPU_COUNT(&claim->cpus) == count)
            return true;
        claim_release(claim);
        AUTO_FREE char *list = cpus_format(candidates);
        if (!told)
            observer_wait(observer, "another fpab is using CPU %s: waiting for it", list);
        if (!interrupt_nap(err))
            return false;
    }
}

/* Intel's hybrids list their performance cores, and Arm's rate each one. */
static char *kind_of(size_t cpu)
{
    cpu_set_t fast = cpus_read(PERFORMANCE_CORES);
    AUTO_FREE char *path = xasprintf(CPU_DIR "/cpu%zu/cpu_capacity", cpu);
    AUTO_FREE char *capacity = file_peek(path);
    return xasprintf("%d %s", CPU_ISSET(cpu, &fast) != 0, capacity ? capacity : "");
}

bool claim_more(struct claim *claim, const cpu_set_t *candidates, size_t count)
{
    size_t held = CPU_SETSIZE - 1;
    while (!CPU_ISSET(held, &claim->cpus))
        held--;
    AUTO_FREE char *wanted = kind_of(held);
    cpu_set_t alike = {0};
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        AUTO_FREE char *kind = CPU_ISSET(cpu, candidates) ? kind_of(cpu) : NULL;
        if (text_equal(kind, wanted))
            CPU_SET(cpu, &alike);
    }
    try_set(claim, &alike, count, LOCK_EX, false);
    return (size_t)CPU_COUNT(&claim->cpus) >= MIN(count, cores_count(cores_find, &alike));
}

void claim_shared(struct claim *claim)
{
    cpu_set_t allowed = cpus_allowed();
    try_set(claim, &allowed, CPU_SETSIZE, LOCK_SH, true);
}

bool claim_for_building(struct claim *claim, const struct observer *observer, struct error *err)
{
    for (claim_shared(claim); !CPU_COUNT(&claim->cpus); claim_shared(claim)) {
        observer_status(observer, "other fpab runs are measuring on every CPU: waiting to build");
        if (!interrupt_nap(err))
            return false;
    }
    return true;
}

cpu_set_t claim_busy_cpus(void)
{
    AUTO(claim) unused = {0};
    cpu_set_t busy = cpus_candidates(NULL);
    try_set(&unused, &busy, CPU_SETSIZE, LOCK_EX, true);
    CPU_XOR(&busy, &busy, &unused.cpus);
    return busy;
}

void claim_release(struct claim *claim)
{
    for (size_t i = 0; i < claim->lock_count; i++)
        fd_close_at(&claim->locks[i]);
    free(claim->locks);
    *claim = (struct claim){0};
}
