#include "harness/exec/events.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"

#define READ_MISSES(cache)                                                                         \
    (PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8 |                              \
     PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

static const struct event {
    const char *name;
    const char *alias;
    uint64_t config;
    uint32_t type;
    bool by_default;
} events[] = {
    {"cycles", "cpu_cycles", PERF_COUNT_HW_CPU_CYCLES, PERF_TYPE_HARDWARE, true},
    {"instructions", "insns", PERF_COUNT_HW_INSTRUCTIONS, PERF_TYPE_HARDWARE, true},
    {"branches", "branch_instructions", PERF_COUNT_HW_BRANCH_INSTRUCTIONS, PERF_TYPE_HARDWARE,
     true},
    {"branch_misses", NULL, PERF_COUNT_HW_BRANCH_MISSES, PERF_TYPE_HARDWARE, true},
    {"cache_references", NULL, PERF_COUNT_HW_CACHE_REFERENCES, PERF_TYPE_HARDWARE, false},
    {"cache_misses", NULL, PERF_COUNT_HW_CACHE_MISSES, PERF_TYPE_HARDWARE, true},
    {"l1d_misses", "l1_dcache_load_misses", READ_MISSES(L1D), PERF_TYPE_HW_CACHE, true},
    {"l1i_misses", "l1_icache_load_misses", READ_MISSES(L1I), PERF_TYPE_HW_CACHE, true},
    {"dtlb_misses", "dtlb_load_misses", READ_MISSES(DTLB), PERF_TYPE_HW_CACHE, false},
    {"itlb_misses", "itlb_load_misses", READ_MISSES(ITLB), PERF_TYPE_HW_CACHE, false},
    {"frontend_stalls", "stalled_cycles_frontend", PERF_COUNT_HW_STALLED_CYCLES_FRONTEND,
     PERF_TYPE_HARDWARE, true},
    {"backend_stalls", "stalled_cycles_backend", PERF_COUNT_HW_STALLED_CYCLES_BACKEND,
     PERF_TYPE_HARDWARE, false},
    {"task_clock", NULL, PERF_COUNT_SW_TASK_CLOCK, PERF_TYPE_SOFTWARE, true},
    {"page_faults", "faults", PERF_COUNT_SW_PAGE_FAULTS, PERF_TYPE_SOFTWARE, true},
};

static const char *const always[] = {METRIC_CPU_TIME, METRIC_WALL_TIME, METRIC_MAX_RSS,
                                     METRIC_SWITCHES, NULL};

static bool find(struct event *event, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(events); i++)
        if (text_equal(events[i].name, name) || text_equal(events[i].alias, name)) {
            *event = events[i];
            return true;
        }
    size_t digits = name[0] == 'r' ? strspn(name + 1, "0123456789abcdef") : 0;
    if (!digits || digits > 16 || name[1 + digits])
        return false;
    *event =
        (struct event){.name = name, .type = PERF_TYPE_RAW, .config = strtoull(name + 1, NULL, 16)};
    return true;
}

void events_default(struct strlist *names)
{
    for (size_t i = 0; i < COUNT_OF(events); i++)
        if (events[i].by_default)
            strlist_add(names, events[i].name);
}

bool events_resolve(char **metric, const char *typed, struct error *err)
{
    AUTO_FREE char *name = text_replace(typed, "-", "_");
    for (char *c = name; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    struct event event = {.name = name};
    if (text_index(name, always) >= 0 || find(&event, name)) {
        string_replace(metric, xstrdup(event.name));
        return true;
    }
    AUTO(strlist) known = {0};
    strlist_add_all(&known, always);
    for (size_t i = 0; i < COUNT_OF(events); i++)
        strlist_add(&known, events[i].name);
    strlist_add(&known, "or a raw code such as r01c2");
    AUTO_FREE char *hint = text_suggest(name, &known);
    return error_set(err, "unknown metric '%s' (%s)", typed, hint);
}

bool events_is_counter(const char *metric)
{
    struct event event;
    return find(&event, metric);
}

bool events_attr(struct perf_event_attr *attr, const char *metric, uint32_t hybrid_pmu)
{
    struct event event;
    if (!find(&event, metric))
        return false;
    /* User space only: the flag changes nothing else, and ordinary users may count no more. */
    *attr = (struct perf_event_attr){.type = event.type,
                                     .size = sizeof(*attr),
                                     .config = event.config,
                                     .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                    PERF_FORMAT_TOTAL_TIME_RUNNING,
                                     .disabled = 1,
                                     .inherit = 1,
                                     .enable_on_exec = 1,
                                     .exclude_kernel = 1,
                                     .exclude_hv = 1,
                                     .exclude_guest = 1};
    if (hybrid_pmu && event.type == PERF_TYPE_RAW)
        attr->type = hybrid_pmu;
    else if (event.type != PERF_TYPE_SOFTWARE)
        attr->config |= (uint64_t)hybrid_pmu << 32;
    return true;
}
