/* The fake machine. Its orders:
 *   cpus=N   how many it has (4)
 *   threads=N how many of them, side by side, are one core (1)
 *   free=N   how many cores no other run holds (all)
 *   wanted=X from second X on, another run waits while this one has more than one CPU
 *   model=N  its processor's model, of family 1 (not known)
 *   slow=N   its last N CPUs are efficiency cores (none)
 *   from=N   this process may use only the CPUs from N on (0)
 *   quota=N  how many CPUs' worth of time its cgroup allows (no limit)
 *   stranger it is another machine of the same kind
 *   arm      it is an aarch64 machine
 *   kernel=N its kernel's version (6) */
#include "harness/cli/platform.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/base/quantity.h"
#include "analysis/base/rng.h"
#include "analysis/base/text.h"
#include "analysis/study/processor.h"
#include "harness/host/cpus.h"
#include "harness/process/interrupt.h"
#include "tests/fake/fake.h"

struct fake_world fake_world;

double fake_order(const char *orders, const char *word, double otherwise)
{
    const char *global = getenv("FPAB_FAKE");
    AUTO(strlist) words = {0};
    strlist_split(&words, global ? global : "", " ");
    strlist_split(&words, orders ? orders : "", " \n");
    strlist_split(&words, fake_world.source_orders ? fake_world.source_orders : "", " \n");
    for (size_t i = 0; i < words.count; i++) {
        const char *rest = text_after(words.items[i], word);
        if (rest && (!*rest || *rest == '='))
            return *rest ? quantity_number(rest + 1) : 1;
    }
    return otherwise;
}

void fake_log(const char *kind, double seconds, const char *cpus)
{
    AUTO_FREE char *line =
        xasprintf("%s %.6f %.6f %s\n", kind, fake_world.now_s, fake_world.now_s + seconds, cpus);
    struct error err;
    if (getenv("FPAB_FAKE_LOG") && !file_append(getenv("FPAB_FAKE_LOG"), line, &err))
        abort();
}

uint64_t fake_quarter(uint64_t layout, const char *dir)
{
    return rng_below(&(struct rng){rng_derive(layout, dir, 1)}, 4);
}

static double now_s(void)
{
    return fake_world.now_s;
}

static void describe(struct machine *machine)
{
    double model = fake_order(NULL, "model", 0);
    *machine = (struct machine){
        .id = fake_order(NULL, "stranger", 0) > 0 ? xstrdup("other") : xstrdup("fake"),
        .arch = xstrdup(fake_order(NULL, "arm", 0) > 0 ? "aarch64" : "x86_64"),
        .kernel = xasprintf("%g", fake_order(NULL, "kernel", 6)),
        .cpu_model = model > 0 ? xasprintf("Fake family 1 model %g", model) : xstrdup("Fake"),
        .cpu_count = (uint64_t)fake_order(NULL, "cpus", 4)};
}

static double available_kib(void)
{
    return 1e6;
}

static cpu_set_t candidates(const char *list)
{
    AUTO_FREE char *all =
        xasprintf("%.0f-%.0f", fake_order(NULL, "from", 0), fake_order(NULL, "cpus", 4) - 1);
    cpu_set_t cpus;
    cpus_parse(&cpus, list ? list : all);
    return cpus;
}

static bool check_cpus(const cpu_set_t *cpus, struct error *err)
{
    cpu_set_t all = candidates(NULL), both;
    CPU_AND(&both, &all, cpus);
    return CPU_EQUAL(&both, cpus) || error_set(err, "the fake machine lacks such a CPU");
}

static size_t core_of(size_t cpu)
{
    return cpu - cpu % (size_t)fake_order(NULL, "threads", 1);
}

static bool claim_cpus(struct claim *claim, const cpu_set_t *among, size_t count,
                       const struct observer *observer, struct error *err)
{
    (void)observer, (void)err;
    claim->cpus = cores_take(core_of, among, count);
    return true;
}

static bool claim_cores(struct claim *claim, const cpu_set_t *among, size_t count, bool wait,
                        const struct observer *observer, struct error *err)
{
    (void)wait, (void)observer, (void)err;
    size_t most = MIN(cores_count(core_of, among), (size_t)fake_order(NULL, "free", CPU_SETSIZE));
    if (most > (size_t)CPU_COUNT(&claim->cpus))
        claim->cpus = cores_take(core_of, among, MIN(count, most));
    return true;
}

static bool is_wanted(const struct claim *claim)
{
    return CPU_COUNT(&claim->cpus) > 1 && fake_world.now_s >= fake_order(NULL, "wanted", INFINITY);
}

static struct core_kinds kinds(void)
{
    struct core_kinds both = {0};
    size_t count = (size_t)fake_order(NULL, "cpus", 4), slow = (size_t)fake_order(NULL, "slow", 0);
    AUTO(machine) machine = {0};
    describe(&machine);
    for (size_t cpu = 0; slow && cpu < count; cpu++) {
        if (!cpu || cpu == count - slow)
            *ARRAY_PUSH(both.items, both.count) = (struct core_kind){
                xstrdup(machine.cpu_model), .name = cpu ? CORE_EFFICIENCY : CORE_PERFORMANCE};
        CPU_SET(cpu, &both.items[both.count - 1].cpus);
    }
    return both;
}

static double cpu_quota(void)
{
    return fake_order(NULL, "quota", INFINITY);
}

const struct host *platform_host(void)
{
    static const struct host host = {now_s,      describe,   available_kib, candidates,
                                     check_cpus, claim_cpus, claim_cores,   is_wanted,
                                     core_of,    kinds,      cpu_quota};
    return &host;
}

bool platform_open(struct platform *platform, struct error *err)
{
    (void)err;
    *platform = (struct platform){.runner = {.ops = &fake_runner},
                                  .host = platform_host(),
                                  .origins = {[ORIGIN_BUILT] = &fake_builder,
                                              [ORIGIN_PREBUILT] = &origin_prebuilt,
                                              [ORIGIN_COMMAND] = &origin_command,
                                              [ORIGIN_IMPORTED] = &origin_imported}};
    interrupt_catch();
    return true;
}
