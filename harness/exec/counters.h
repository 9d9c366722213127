/* Perf counters on one process tree. */
#pragma once

#include <linux/perf_event.h>
#include <sched.h>
#include <sys/types.h>

#include "analysis/study/study.h"

/* The system calls, so that tests can stand in for a PMU. They behave like the kernel's. */
struct perf_calls {
    int (*open)(const struct perf_event_attr *attr, pid_t pid);
    ssize_t (*read)(int fd, void *bytes, size_t length);
    int (*close)(int fd);
};

extern const struct perf_calls perf_calls_kernel;

/* A performance monitoring unit: the part of a processor that counts events. */
struct pmu {
    const struct perf_calls *calls;
    uint32_t hybrid_type; /* its perf type; 0 unless each kind of core has its own PMU */
};

enum reading_state {
    READING_COUNTED,
    READING_UNSUPPORTED,
    READING_FORBIDDEN,
    READING_NEVER_SCHEDULED,
    READING_MULTIPLEXED,
    READING_FAILED,
};

struct counter {
    const char *metric; /* borrowed */
    int fd;
    enum reading_state state;
    uint64_t value; /* meaningful only if counted */
    uint64_t start; /* what it had counted when it was restarted */
};

struct counters {
    const struct perf_calls *calls;
    struct counter *items;
    size_t count;
};

#define PMU_DIR "/sys/bus/event_source/devices"

/* Finds the PMU of @cpus in the folder @devices, which is PMU_DIR except in tests. */
struct pmu pmu_for(const cpu_set_t *cpus, const char *devices);
/* Counts @pid and its descendants from its next exec; with 0, this process from now. An event
 * that cannot be counted is no error: its state says why. */
void counters_open(struct counters *counters, const struct pmu *pmu, const struct strlist *metrics,
                   pid_t pid);
void counters_read(struct counters *counters);
/* Later reads leave out what has been counted so far. */
void counters_restart(struct counters *counters);
void counters_release(struct counters *counters);
/* Returns a new note that says why a counter in that @state has no value, or NULL if it has one. */
struct note *reading_explain(enum reading_state state);

/* The events, split into sets that the PMU can count at once. Two pairs in a row count one set, and
 * the next two count the next set. */
struct passes {
    struct strlist *sets; /* at least one, which may be empty */
    size_t count;
    struct absence *absent; /* the events that cannot be counted, and why */
    size_t absent_count;
};

/* Fills @passes by trying the @events on this process. Every set holds @always, if given. */
void passes_plan(struct passes *passes, const struct pmu *pmu, const struct strlist *events,
                 const char *always);
void passes_release(struct passes *passes);

/* The CPU time of a process tree, by a counter that children inherit. Unlike rusage it includes
 * children that nobody waits for, but also the time that a hypervisor takes away. */
struct tree_clock {
    int all, first; /* the counters of the whole tree and of its first process, or -1 */
};

/* Counts from the next exec of @pid. Where perf events are forbidden, the clock reads as 0. */
struct tree_clock tree_clock_open(pid_t pid);
/* Returns seconds. Sets *@has_forked to whether any process but the first has used CPU time. */
double tree_clock_read(const struct tree_clock *clock, bool *has_forked);
void tree_clock_release(struct tree_clock *clock);
