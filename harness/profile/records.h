/* What the kernel writes into a sampling ring, and the attributes that ask for it. */
#pragma once

#include <linux/perf_event.h>
#include <sched.h>

#include "harness/inspect/arch.h"

enum { DEFAULT_STACK_BYTES = 32000, MAX_STACK_BYTES = 65528 };

struct sampling {
    const struct arch *arch;
    cpu_set_t cpus;
    size_t ring_bytes;
    bool by_cycles;    /* or by the CPU clock */
    bool at_once;      /* it starts now, and not at the next exec */
    bool tracks_apart; /* mappings and forks get rings of their own, which samples cannot fill */
    uint64_t frequency;
    bool chain;           /* the kernel walks the frame pointers */
    uint64_t chain_cap;   /* up to this depth */
    uint32_t stack_bytes; /* and copies this much of the stack, with the registers */
};

static inline const char *sampling_event(const struct sampling *sampling)
{
    return sampling->by_cycles ? "cycles" : "cpu-clock";
}

enum record_kind {
    RECORD_OTHER,
    RECORD_SAMPLE,
    RECORD_MAP,
    RECORD_EXEC,
    RECORD_FORK,
    RECORD_EXIT,
    RECORD_LOST,
    RECORD_THROTTLE,
    RECORD_UNTHROTTLE
};

/* It points into the bytes that it was parsed from. */
struct perf_record {
    enum record_kind kind;
    size_t size;
    uint64_t time_ns;
    uint32_t pid;
    uint32_t parent; /* of a fork */
    uint64_t lost;
    /* Of a mapping: */
    uint64_t start, length, offset, inode;
    const char *path;
    /* Of a sample: */
    uint64_t ip;
    uint64_t period;       /* the cycles or nanoseconds that it stands for, and so its weight */
    const uint64_t *chain; /* without context markers */
    size_t chain_count;
    const uint64_t *registers; /* NULL if there are none */
    const uint8_t *stack;
    size_t stack_size;
    bool stack_is_full; /* the stack may go on beyond the copy */
};

/* Samples user space from the next exec on, in all threads and descendants. @hybrid_pmu is as
 * in events_attr(). */
struct perf_event_attr records_attr(const struct sampling *sampling, uint32_t hybrid_pmu);
/* The event that reports those, if they are tracked apart. */
struct perf_event_attr records_tracking_attr(const struct sampling *sampling);
size_t records_largest(const struct sampling *sampling);
/* @words holds one whole record of @size bytes. One that is cut short is RECORD_OTHER. */
struct perf_record records_parse(const struct sampling *sampling, const uint64_t *words,
                                 size_t size);
