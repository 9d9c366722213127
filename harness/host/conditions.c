/* The machine's settings and load, as /proc and /sys show them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/study.h"
#include "harness/host/cpus.h"
#include "harness/host/machine.h"

static char *peek(const char *root, const char *path)
{
    AUTO_FREE char *full = xasprintf("%s%s", root, path);
    return file_peek(full);
}

static char *read_virtual(const char *root, bool *harmful)
{
    AUTO_FREE char *info = peek(root, "/proc/cpuinfo");
    AUTO_FREE char *type = peek(root, "/sys/hypervisor/type");
    *harmful = type || (info && strstr(info, " hypervisor"));
    return xstrdup(*harmful ? "yes" : "none seen");
}

static char *read_governor(const char *root, bool *harmful)
{
    AUTO_FREE char *folder = xasprintf("%s" CPU_DIR "/cpufreq", root);
    AUTO(strlist) policies = {0};
    AUTO(strlist) governors = {0};
    struct error ignored;
    dir_list(folder, &policies, &ignored);
    for (size_t i = 0; i < policies.count; i++) {
        AUTO_FREE char *path = xasprintf("%s/%s/scaling_governor", folder, policies.items[i]);
        AUTO_FREE char *governor = file_peek(path);
        if (governor) {
            strlist_add_unique(&governors, governor);
            *harmful |= !text_equal(governor, "performance");
        }
    }
    return governors.count ? strlist_join(&governors, ", ") : NULL;
}

static char *read_boost(const char *root, bool *harmful)
{
    AUTO_FREE char *boost = peek(root, CPU_DIR "/cpufreq/boost");
    AUTO_FREE char *no_turbo = peek(root, CPU_DIR "/intel_pstate/no_turbo");
    *harmful = text_equal(boost, "1") || text_equal(no_turbo, "0");
    return boost || no_turbo ? xstrdup(*harmful ? "on" : "off") : NULL;
}

static char *read_smt(const char *root, bool *harmful)
{
    AUTO_FREE char *active = peek(root, CPU_DIR "/smt/active");
    *harmful = text_equal(active, "1");
    return active ? xstrdup(*harmful ? "in use" : "none") : NULL;
}

static char *read_isolated(const char *root, bool *harmful)
{
    AUTO_FREE char *list = peek(root, CPU_DIR "/isolated");
    *harmful = !list || !*list;
    return xstrdup(*harmful ? "none" : list);
}

/* The CPUs' worth that the cgroup in @dir may use; infinite without a limit. */
static double quota_of(const char *dir)
{
    AUTO_FREE char *both = peek(dir, "/cpu.max");
    AUTO_FREE char *quota = peek(dir, "/cpu.cfs_quota_us");
    AUTO_FREE char *period = peek(dir, "/cpu.cfs_period_us");
    char *rest = period;
    double allowed = both ? strtod(both, &rest) : quota ? strtod(quota, NULL) : 0;
    return allowed > 0 && rest ? allowed / strtod(rest, NULL) : INFINITY;
}

static char *read_quota(const char *root, bool *harmful)
{
    AUTO_FREE char *groups = peek(root, "/proc/self/cgroup");
    AUTO(strlist) lines = {0};
    strlist_split(&lines, groups ? groups : "", "\n");
    double least = INFINITY;
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *group = strchr(line, '/');
        bool unified = text_starts_with(line, "0::");
        if (!group || !(unified || strstr(line, ":cpu:") || strstr(line, ":cpu,")))
            continue;
        AUTO_FREE char *mount = xasprintf("%s/sys/fs/cgroup%s", root, unified ? "" : "/cpu");
        AUTO_FREE char *dir = xasprintf("%s%s", mount, group);
        for (; strlen(dir) >= strlen(mount); string_replace(&dir, path_dir(dir)))
            least = fmin(least, quota_of(dir));
    }
    *harmful = isfinite(least);
    return *harmful ? xasprintf("%.2f CPUs", least) : xstrdup("none");
}

static char *read_steal(const char *root, bool *harmful)
{
    AUTO_FREE char *stat = peek(root, "/proc/stat");
    if (!stat || !text_starts_with(stat, "cpu "))
        return NULL;
    enum { IDLE = 3, IOWAIT = 4, STEAL = 7 };
    char *at = stat + strlen("cpu ");
    double busy = 0, ticks = 0;
    for (int field = 0; field <= STEAL; field++) {
        ticks = strtod(at, &at);
        busy += field == IDLE || field == IOWAIT ? 0 : ticks;
    }
    double share = busy > 0 ? 100 * ticks / busy : 0;
    *harmful = share > 1;
    return xasprintf("%.1f%% of busy time since boot", share);
}

static char *read_load(const char *root, bool *harmful)
{
    AUTO_FREE char *averages = peek(root, "/proc/loadavg");
    AUTO_FREE char *online = xasprintf("%s" CPU_DIR "/online", root);
    cpu_set_t cpus = cpus_read(online);
    if (!averages)
        return NULL;
    double load = strtod(averages, NULL);
    *harmful = load > fmax(0.5, CPU_COUNT(&cpus) / 4.0);
    return xasprintf("%.2f over the last minute", load);
}

static const struct {
    const char *name;
    char *(*read)(const char *root, bool *harmful); /* NULL if the machine does not tell */
    const char *remedy;
} checks[] = {
    {CONDITION_VIRTUAL, read_virtual,
     "Its neighbours change its speed. Lockstep cancels most of that; for sequential pairs, use "
     "bare metal or allow more time."},
    {CONDITION_GOVERNOR, read_governor,
     "Hold the clock steady: 'cpupower frequency-set -g performance'."},
    {CONDITION_BOOST, read_boost,
     "The clock follows the temperature. Write 0 to " CPU_DIR "/cpufreq/boost, or 1 to " CPU_DIR
     "/intel_pstate/no_turbo."},
    {"SMT siblings", read_smt,
     "Work on a sibling slows the measured CPU. Keep the machine idle, or write 'off' to " CPU_DIR
     "/smt/control."},
    {"isolated CPUs", read_isolated,
     "Other tasks may run on the measured CPU. Keep the machine idle, or boot with isolcpus=N, "
     "which fpab then prefers."},
    {"CPU quota", read_quota,
     "Throttling adds to wall time. Lift the cgroup's limit (cpu.max, 'docker --cpus'), or give it "
     "a cpuset instead."},
    {"steal time", read_steal,
     "The host gives this CPU to others. Use a dedicated instance, or allow more time."},
    {"load", read_load, "Something else is running, or just was. Stop it, or wait for it."},
};

void machine_read_conditions(struct machine *machine, const char *root)
{
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        bool harmful = false;
        char *value = checks[i].read(root, &harmful);
        *ARRAY_PUSH(machine->conditions, machine->condition_count) =
            (struct condition){xstrdup(checks[i].name), value ? value : xstrdup("not visible"),
                               harmful ? xstrdup(checks[i].remedy) : NULL};
    }
}
