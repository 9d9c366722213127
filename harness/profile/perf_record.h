/* What the kernel is asked to sample, and the records that it writes into a ring in answer. */
#pragma once

#include <linux/perf_event.h>
#include <sched.h>

#include "harness/inspect/arch.h"

enum { DEFAULT_STACK_BYTES = 32000, MAX_STACK_BYTES = 65528 };

struct sampling {
    const struct arch *arch;
    cpu_set_t cpus;       /* each gets a ring */
    size_t ring_bytes;    /* chosen by sampling_plan() */
    bool by_cycles;       /* if false, by the CPU clock */
    bool at_once;         /* it starts now, and not at the next exec */
    bool tracks_apart;    /* mappings and forks get rings of their own, which samples cannot fill */
    uint64_t frequency;   /* samples for each second of CPU time */
    bool chain;           /* the kernel walks the frame pointers */
    uint64_t chain_cap;   /* the depth at which that walk stops */
    uint32_t stack_bytes; /* it copies this much of the stack, and unless 0 the registers */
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

/* A record points into the bytes that it was parsed from. */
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
    const uint64_t *chain; /* the walk by frame pointers, without context markers */
    size_t chain_count;
    const uint64_t *registers; /* NULL if there are none */
    const uint8_t *stack;
    size_t stack_size;
    bool stack_is_full; /* the stack may go on beyond the copy */
};

/* Parses the one record of @size bytes in @words. A record that is cut short is RECORD_OTHER. */
struct perf_record perf_record_parse(const struct sampling *sampling, const uint64_t *words,
                                     size_t size);

/* Reads the registers and the copy of the stack of a sample, which must have registers. */
struct stack_copy {
    const struct arch *arch;
    const struct perf_record *sample;
    size_t needed_bytes; /* how far the copy has been read */
    bool ran_out;        /* a read has failed only because the copy ended */
};

/* @number is a DWARF number or SAMPLED_PC. Returns false if that register is not sampled. */
bool stack_copy_register(const struct stack_copy *copy, int number, uint64_t *value);
/* Returns false if the word at @address was not copied. */
bool stack_copy_read(struct stack_copy *copy, uint64_t address, uint64_t *word);
