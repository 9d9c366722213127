#include "harness/measure/cpus.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "harness/system/interrupt.h"

#define CPU_DIR "/sys/devices/system/cpu"

bool cpus_parse(cpu_set_t *set, const char *list)
{
    CPU_ZERO(set);
    for (char *end; isdigit((unsigned char)*list); list = end + 1) {
        size_t first = strtoul(list, &end, 10), last = first;
        if (*end == '-' && isdigit((unsigned char)end[1]))
            last = strtoul(end + 1, &end, 10);
        if (last < first || last >= CPU_SETSIZE)
            return false;
        for (size_t cpu = first; cpu <= last; cpu++)
            CPU_SET(cpu, set);
        if (*end != ',')
            return !*end;
    }
    return false;
}

cpu_set_t cpus_read(const char *path)
{
    AUTO_FREE char *list = file_peek(path);
    cpu_set_t set;
    if (!list || !cpus_parse(&set, list))
        CPU_ZERO(&set);
    return set;
}

char *cpus_format(const cpu_set_t *set)
{
    struct strbuf list = {0};
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, set))
            continue;
        size_t first = cpu;
        while (cpu + 1 < CPU_SETSIZE && CPU_ISSET(cpu + 1, set))
            cpu++;
        strbuf_printf(&list, "%s%zu", list.length ? "," : "", first);
        if (cpu > first)
            strbuf_printf(&list, "-%zu", cpu);
    }
    return strbuf_take(&list);
}

cpu_set_t cpus_take(const cpu_set_t *set, size_t count)
{
    cpu_set_t taken = {0};
    for (size_t cpu = CPU_SETSIZE; count && cpu-- > 0;)
        if (CPU_ISSET(cpu, set)) {
            CPU_SET(cpu, &taken);
            count--;
        }
    return taken;
}

cpu_set_t cpus_allowed(void)
{
    cpu_set_t set = {0};
    sched_getaffinity(0, sizeof(set), &set);
    return set;
}

bool cpus_pin(const cpu_set_t *set, struct error *err)
{
    cpu_set_t before = cpus_allowed();
    bool accepted = sched_setaffinity(0, sizeof(*set), set) == 0;
    cpu_set_t after = cpus_allowed();
    if (accepted && CPU_EQUAL(set, &after))
        return true;
    AUTO_FREE char *wanted = cpus_format(set);
    AUTO_FREE char *allowed = cpus_format(&before);
    return error_set(
        err, "cannot pin to CPU %s: it is offline or outside this cpuset (choose --cpus from %s)",
        wanted, allowed);
}

bool cpus_check(const cpu_set_t *set, struct error *err)
{
    cpu_set_t before = cpus_allowed();
    bool ok = cpus_pin(set, err);
    sched_setaffinity(0, sizeof(before), &before);
    return ok;
}

cpu_set_t cpus_candidates(const char *list)
{
    cpu_set_t set;
    if (list && cpus_parse(&set, list))
        return set;
    set = cpus_allowed();
    cpu_set_t isolated = cpus_read(CPU_DIR "/isolated");
    struct error ignored;
    if (CPU_COUNT(&isolated) && cpus_check(&isolated, &ignored))
        CPU_OR(&set, &set, &isolated);
    return set;
}

static size_t core_of(size_t cpu)
{
    AUTO_FREE char *path = xasprintf(CPU_DIR "/cpu%zu/topology/thread_siblings_list", cpu);
    AUTO_FREE char *siblings = file_peek(path);
    return siblings ? strtoul(siblings, NULL, 10) % CPU_SETSIZE : cpu;
}

/* Locks the core's folder in /sys, which every user can open and nobody has to clean up. */
static void try_cpu(struct claim *claim, size_t cpu, int operation)
{
    size_t core = core_of(cpu);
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
static void try_set(struct claim *claim, const cpu_set_t *set, size_t count, int operation)
{
    for (size_t cpu = CPU_SETSIZE; cpu-- > 0;)
        if (CPU_ISSET(cpu, set) && (size_t)CPU_COUNT(&claim->cpus) < count)
            try_cpu(claim, cpu, operation);
}

bool claim_exclusive(struct claim *claim, const cpu_set_t *candidates, size_t count,
                     const struct observer *observer, struct error *err)
{
    /* Isolated CPUs are the quietest; on a hybrid, the performance cores come next. */
    cpu_set_t choices[] = {cpus_read(CPU_DIR "/isolated"), cpus_read("/sys/devices/cpu_core/cpus"),
                           *candidates};
    for (bool told = false;; told = true) {
        for (size_t i = 0; i < COUNT_OF(choices); i++) {
            CPU_AND(&choices[i], &choices[i], candidates);
            try_set(claim, &choices[i], count, LOCK_EX);
        }
        if ((size_t)CPU_COUNT(&claim->cpus) == count)
            return true;
        claim_release(claim);
        AUTO_FREE char *list = cpus_format(candidates);
        if (!told)
            observer_note(observer, CLAIM_WAIT_NOTE " %s: waiting for it", list);
        if (!interrupt_nap(err))
            return false;
    }
}

void claim_shared(struct claim *claim)
{
    cpu_set_t allowed = cpus_allowed();
    try_set(claim, &allowed, CPU_SETSIZE, LOCK_SH);
}

cpu_set_t claim_survey(void)
{
    AUTO(claim) unused = {0};
    cpu_set_t busy = cpus_candidates(NULL);
    try_set(&unused, &busy, CPU_SETSIZE, LOCK_EX);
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
