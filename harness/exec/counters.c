#include "harness/exec/counters.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/exec/events.h"
#include "harness/host/cpus.h"

static int kernel_open(const struct perf_event_attr *attr, pid_t pid)
{

    return (int)syscall(SYS_perf_event_open, attr, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

const struct perf_calls perf_calls_kernel = {kernel_open, read, close};

/* Only a PMU of cores lists "cpus". Intel's are cpu_core and cpu_atom, and Arm's are named after
 * the core of each cluster. */
struct pmu pmu_for(const cpu_set_t *cpus, const char *devices)
{
    AUTO(strlist) folders = {0};
    dir_find(&folders, devices, "*");
    size_t kinds = 0;
    uint32_t found = 0;
    for (size_t i = 0; i < folders.count; i++) {
        AUTO_FREE char *list = path_join(folders.items[i], "cpus");
        AUTO_FREE char *path = path_join(folders.items[i], "type");
        cpu_set_t owned = cpus_read(list);
        kinds += CPU_COUNT(&owned) > 0;
        CPU_AND(&owned, &owned, cpus);
        AUTO_FREE char *type = !found && CPU_COUNT(&owned) ? file_peek(path) : NULL;
        if (type)
            found = (uint32_t)strtoul(type, NULL, 10);
    }
    return (struct pmu){&perf_calls_kernel, kinds > 1 ? found : 0};
}

static enum reading_state state_for(int error)
{
    if (error == EACCES || error == EPERM || error == ENOSYS)
        return READING_FORBIDDEN;
    if (error == ENOENT || error == EOPNOTSUPP || error == EINVAL || error == ENODEV)
        return READING_UNSUPPORTED;
    return READING_FAILED;
}

static void open_one(struct counter *counter, const struct pmu *pmu, pid_t pid)
{
    const struct perf_calls *calls = pmu->calls;
    struct perf_event_attr attr;
    if (!events_attr(&attr, counter->metric, pmu->hybrid_type))
        return;
    if (!pid)
        attr.disabled = attr.enable_on_exec = attr.inherit = 0;
    counter->fd = calls->open(&attr, pid);
    /* Some PMUs cannot tell guests from the host. */
    if (counter->fd < 0 && (errno == EINVAL || errno == EOPNOTSUPP)) {
        attr.exclude_guest = 0;
        counter->fd = calls->open(&attr, pid);
    }
    /* Before Linux 6.6, an Arm PMU cannot be named that way. */
    if (counter->fd < 0 && errno == ENOENT && pmu->hybrid_type && attr.type == PERF_TYPE_HARDWARE) {
        attr.config &= UINT32_MAX;
        counter->fd = calls->open(&attr, pid);
    }
    counter->state = counter->fd < 0 ? state_for(errno) : READING_NEVER_SCHEDULED;
}

void counters_open(struct counters *counters, const struct pmu *pmu, const struct strlist *metrics,
                   pid_t pid)
{
    *counters = (struct counters){.calls = pmu->calls};
    for (size_t i = 0; i < metrics->count; i++) {
        struct counter *counter = ARRAY_PUSH(counters->items, counters->count);
        *counter = (struct counter){metrics->items[i], -1, .state = READING_UNSUPPORTED};
        open_one(counter, pmu, pid);
    }
}

void counters_read(struct counters *counters)
{
    for (size_t i = 0; i < counters->count; i++) {
        struct counter *counter = &counters->items[i];
        struct {
            uint64_t value, enabled_ns, running_ns;
        } data = {0};
        if (counter->fd < 0)
            continue;
        if (counters->calls->read(counter->fd, &data, sizeof(data)) != sizeof(data))
            counter->state = READING_FAILED;
        else if (!data.running_ns)
            counter->state = READING_NEVER_SCHEDULED;
        else /* Scaling a partial count up would be far too rough for a 1% effect. */
            counter->state =
                data.running_ns < data.enabled_ns ? READING_MULTIPLEXED : READING_COUNTED;
        counter->value = data.value - counter->start;
    }
}

void counters_restart(struct counters *counters)
{
    counters_read(counters);
    for (size_t i = 0; i < counters->count; i++)
        counters->items[i].start += counters->items[i].value;
}

void counters_release(struct counters *counters)
{
    for (size_t i = 0; i < counters->count; i++)
        if (counters->items[i].fd >= 0)
            counters->calls->close(counters->items[i].fd);
    free(counters->items);
    *counters = (struct counters){0};
}

struct note *reading_explain(enum reading_state state)
{
    static const char *const codes[] = {
        [READING_UNSUPPORTED] = CODE_COUNTER_UNSUPPORTED,
        [READING_FORBIDDEN] = CODE_COUNTER_FORBIDDEN,
        [READING_NEVER_SCHEDULED] = CODE_COUNTER_NEVER_SCHEDULED,
        [READING_MULTIPLEXED] = CODE_COUNTER_SHARED,
        [READING_FAILED] = CODE_COUNTER_FAILED,
    };
    return state == READING_COUNTED ? NULL : NOTE(codes[state]);
}

/* The first state other than counted among @set and @extra, counted together. */
static enum reading_state try_together(const struct pmu *pmu, const struct strlist *set,
                                       const char *extra)
{
    AUTO(strlist) metrics = {0};
    strlist_add(&metrics, extra);
    strlist_extend(&metrics, set);
    AUTO(counters) counters = {0};
    counters_open(&counters, pmu, &metrics, 0);
    counters_read(&counters);
    for (size_t i = 0; i < counters.count; i++)
        if (counters.items[i].state != READING_COUNTED)
            return counters.items[i].state;
    return READING_COUNTED;
}

static bool fits(struct passes *passes, const struct pmu *pmu, const struct strlist *set,
                 const char *metric)
{
    enum reading_state state = try_together(pmu, set, metric);
    if (state != READING_COUNTED)
        *ARRAY_PUSH(passes->absent, passes->absent_count) =
            (struct absence){xstrdup(metric), reading_explain(state)};
    return state == READING_COUNTED;
}

void passes_plan(struct passes *passes, const struct pmu *pmu, const struct strlist *events,
                 const char *always)
{
    *passes = (struct passes){0};
    AUTO(strlist) base = {0};
    if (always && fits(passes, pmu, &base, always))
        strlist_add(&base, always);
    strlist_extend(ARRAY_PUSH(passes->sets, passes->count), &base);
    for (size_t i = 0; i < events->count; i++) {
        const char *metric = events->items[i];
        if (text_equal(metric, always) || !fits(passes, pmu, &base, metric))
            continue;
        size_t pass = 0;
        while (pass < passes->count &&
               try_together(pmu, &passes->sets[pass], metric) != READING_COUNTED)
            pass++;
        if (pass == passes->count)
            strlist_extend(ARRAY_PUSH(passes->sets, passes->count), &base);
        strlist_add(&passes->sets[pass], metric);
    }
}

void passes_release(struct passes *passes)
{
    for (size_t i = 0; i < passes->count; i++)
        strlist_release(&passes->sets[i]);
    for (size_t i = 0; i < passes->absent_count; i++)
        record_release(&absence_type, &passes->absent[i]);
    free(passes->sets);
    free(passes->absent);
    *passes = (struct passes){0};
}

struct tree_clock tree_clock_open(pid_t pid)
{
    struct perf_event_attr attr;
    events_attr(&attr, "task_clock", 0);
    attr.read_format = 0;
    int all = kernel_open(&attr, pid);
    attr.inherit_thread = 1;
    int first = kernel_open(&attr, pid);
    /* Linux before 5.13 lacks inherit_thread, so there threads count as other processes. */
    attr.inherit = attr.inherit_thread = 0;
    return (struct tree_clock){all, first >= 0 ? first : kernel_open(&attr, pid)};
}

static double seconds_of(int counter)
{
    uint64_t ns;
    return counter >= 0 && read(counter, &ns, sizeof(ns)) == sizeof(ns) ? (double)ns * 1e-9 : 0;
}

double tree_clock_read(const struct tree_clock *clock, bool *has_forked)
{
    double all_s = seconds_of(clock->all);
    /* The two are not started at the very same moment. */
    *has_forked = all_s > 1.001 * seconds_of(clock->first) + 2e-5;
    return all_s;
}

void tree_clock_release(struct tree_clock *clock)
{
    fd_close_at(&clock->all);
    fd_close_at(&clock->first);
}
