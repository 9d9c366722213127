#include "harness/host/cores.h"

#include <stdint.h>
#include <stdlib.h>

#include "analysis/base/file.h"
#include "harness/host/cpus.h"

size_t cores_find(size_t cpu)
{
    AUTO_FREE char *path = xasprintf(CPU_DIR "/cpu%zu/topology/thread_siblings_list", cpu);
    AUTO_FREE char *siblings = file_peek(path);
    return siblings ? strtoul(siblings, NULL, 10) % CPU_SETSIZE : cpu;
}

static size_t count_on(core_finder *core_of, const cpu_set_t *set, size_t core)
{
    size_t count = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        count += CPU_ISSET(cpu, set) && core_of(cpu) == core;
    return count;
}

size_t cores_count(core_finder *core_of, const cpu_set_t *set)
{
    cpu_set_t cores = {0};
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, set))
            CPU_SET(core_of(cpu), &cores);
    return (size_t)CPU_COUNT(&cores);
}

cpu_set_t cores_take(core_finder *core_of, const cpu_set_t *set, size_t count)
{
    cpu_set_t taken = {0}, cores = {0};
    for (int siblings = 0; siblings < 2; siblings++)
        for (size_t cpu = CPU_SETSIZE; (size_t)CPU_COUNT(&taken) < count && cpu-- > 0;) {
            size_t core = CPU_ISSET(cpu, set) ? core_of(cpu) : CPU_SETSIZE;
            if (core < CPU_SETSIZE && (siblings || !CPU_ISSET(core, &cores))) {
                CPU_SET(cpu, &taken);
                CPU_SET(core, &cores);
            }
        }
    return taken;
}

cpu_set_t cores_take_apart(core_finder *core_of, const cpu_set_t *set)
{
    cpu_set_t best = {0};
    size_t fewest = SIZE_MAX;
    for (size_t cpu = 0; cpu < CPU_SETSIZE && fewest > 1; cpu++) {
        size_t siblings = CPU_ISSET(cpu, set) ? count_on(core_of, set, core_of(cpu)) : SIZE_MAX;
        if (siblings < fewest) {
            fewest = siblings;
            CPU_ZERO(&best);
            CPU_SET(cpu, &best);
        }
    }
    return best;
}

bool cores_overlap(core_finder *core_of, const cpu_set_t *a, const cpu_set_t *b)
{
    cpu_set_t both;
    CPU_OR(&both, a, b);
    return cores_count(core_of, &both) < cores_count(core_of, a) + cores_count(core_of, b);
}
