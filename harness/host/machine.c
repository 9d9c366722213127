#include "harness/host/machine.h"

#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "harness/host/claim.h"
#include "harness/host/cpus.h"
#include "harness/process/env.h"

/* The value of the first "KEY: value" or KEY="value" line of @text, which may be NULL. */
static char *find_field(const char *text, const char *key)
{
    AUTO(strlist) lines = {0};
    strlist_split(&lines, text ? text : "", "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *rest = text_after(lines.items[i], key);
        rest = rest ? rest + strspn(rest, " \t") : "";
        if (*rest == ':' || *rest == '=') {
            rest += strspn(rest, " \t:=\"");
            return xstrndup(rest, strcspn(rest, "\""));
        }
    }
    return NULL;
}

static char *read_field(const char *path, const char *key)
{
    AUTO_FREE char *text = file_peek(path);
    return find_field(text, key);
}

/* Tells machines apart without giving away their names. */
static char *anonymous_id(const char *host)
{
    AUTO_FREE char *id = file_peek("/etc/machine-id");
    AUTO_FREE char *salted = xasprintf("fpab %s", id && *id ? id : host);
    AUTO_FREE char *hex = hash_of_text(salted);
    return xstrndup(hex, 16);
}

static void add(struct machine *machine, const char *name, const char *value, const char *remedy)
{
    *ARRAY_PUSH(machine->conditions, machine->condition_count) =
        (struct condition){xstrdup(name), xstrdup(value), xstrdup(remedy)};
}

static bool can_count(uint32_t type, uint64_t config)
{
    struct perf_event_attr attr = {.type = type,
                                   .size = sizeof(attr),
                                   .config = config,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1,
                                   .exclude_guest = 1};
    AUTO_CLOSE int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    /* Some PMUs cannot tell guests from the host. */
    attr.exclude_guest = 0;
    if (fd < 0)
        fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return fd >= 0;
}

static void check_counters(struct machine *machine)
{
    bool allowed = can_count(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
    bool has_pmu = can_count(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
    AUTO_FREE char *level = file_peek("/proc/sys/kernel/perf_event_paranoid");
    AUTO_FREE char *access = xasprintf("%s (perf_event_paranoid is %s)",
                                       allowed ? "allowed" : "refused", level ? level : "missing");
    add(machine, "perf access", access,
        allowed ? NULL
                : "Run 'sysctl kernel.perf_event_paranoid=2', or allow perf_event_open in the "
                  "container. Times are measured without it.");
    add(machine, CONDITION_PMU,
        has_pmu   ? "present"
        : allowed ? "none"
                  : "unknown",
        has_pmu || !allowed ? NULL
                            : "For cycles and instructions, use bare metal or a virtual machine "
                              "with a PMU. Times are measured without them.");
}

static void check_tools(struct machine *machine)
{
    static const char *const tools[][2] = {{"cc", "gcc"},
                                           {"c++", "g++"},
                                           {"ld", "binutils"},
                                           {"make", "make"},
                                           {"tar", "tar"},
                                           {"curl", "curl"},
                                           {"git", "git"},
                                           {"dpkg-source", "dpkg-dev"},
                                           {"mmdebstrap", "mmdebstrap"}};
    AUTO_FREE char *apt = env_find_program(NULL, NULL, "apt-get");
    AUTO(strlist) missing = {0};
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        AUTO_FREE char *found = env_find_program(NULL, NULL, tools[i][0]);
        if (!found && (apt || !text_fits("@(dpkg*|mmdebstrap)", tools[i][0])))
            strlist_add(&missing, tools[i][1]);
    }
    AUTO_FREE char *names = strlist_join(&missing, " ");
    AUTO_FREE char *remedy = xasprintf("Install %s, or suites that need them will fail.", names);
    add(machine, CONDITION_TOOLS, missing.count ? names : "none", missing.count ? remedy : NULL);
}

static void check_other_runs(struct machine *machine)
{
    cpu_set_t busy = claim_survey();
    AUTO_FREE char *list = cpus_format(&busy);
    AUTO_FREE char *value = xasprintf("on CPU %s", list);
    add(machine, "other fpab runs", *list ? value : "none",
        *list ? "Let them finish. Runs keep to separate cores, but share caches and memory."
              : NULL);
}

/* A hypervisor may give one name to several generations, so the numbers are part of the model. */
char *machine_read_cpu_model(const char *root)
{
    static const char *const numbers[][2] = {{"cpu family", "family"},
                                             {"model", "model"},
                                             {"CPU implementer", "implementer"},
                                             {"CPU part", "part"}};
    AUTO_FREE char *path = xasprintf("%s/proc/cpuinfo", root);
    AUTO_FREE char *cpuinfo = file_peek(path);
    AUTO_FREE char *name = find_field(cpuinfo, "model name");
    AUTO(strlist) words = {0};
    if (name)
        strlist_add(&words, name);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        AUTO_FREE char *value = find_field(cpuinfo, numbers[i][0]);
        if (value)
            STRLIST_ADD(&words, numbers[i][1], value);
    }
    return words.count ? strlist_join(&words, " ") : NULL;
}

void machine_describe(struct machine *machine)
{
    struct utsname system = {0};
    uname(&system);
    machine->id = anonymous_id(system.nodename);
    machine->arch = xstrdup(system.machine);
    machine->kernel = xstrdup(system.release);
    machine->os = read_field("/etc/os-release", "PRETTY_NAME");
    machine->cpu_model = machine_read_cpu_model("");
    machine->cpu_count = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
    check_counters(machine);
    machine_read_conditions(machine, "");
    check_other_runs(machine);
    check_tools(machine);
}

static const char *condition_value(const struct machine *machine, const char *name)
{
    for (size_t i = 0; i < machine->condition_count; i++)
        if (text_equal(machine->conditions[i].name, name))
            return machine->conditions[i].value;
    return NULL;
}

char *machine_difference(const struct machine *then, const struct machine *now)
{
    const char *const facts[][3] = {
        {"identity", then->id, now->id},
        {"architecture", then->arch, now->arch},
        {"CPU", then->cpu_model, now->cpu_model},
        {"kernel", then->kernel, now->kernel},
        {"system", then->os, now->os},
        {"governor", condition_value(then, CONDITION_GOVERNOR),
         condition_value(now, CONDITION_GOVERNOR)},
        {"boost", condition_value(then, CONDITION_BOOST), condition_value(now, CONDITION_BOOST)},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (!text_equal(facts[i][1], facts[i][2]))
            return xasprintf("its %s was '%s' and is '%s'", facts[i][0],
                             facts[i][1] ? facts[i][1] : "unknown",
                             facts[i][2] ? facts[i][2] : "unknown");
    return then->cpu_count == now->cpu_count ? NULL : xstrdup("it has another number of CPUs");
}

double machine_available_kib(void)
{
    AUTO_FREE char *available = read_field("/proc/meminfo", "MemAvailable");
    return available ? strtod(available, NULL) : INFINITY;
}
