/* The ways to find a sample's callers. Each is one table of operations. */
#pragma once

#include "harness/profile/spaces.h"

enum { MAX_FRAMES = 4096 };

/* Innermost first. */
struct backtrace {
    uint64_t addresses[MAX_FRAMES]; /* the sampled one, and then those that calls return to */
    struct site sites[MAX_FRAMES];
    size_t count;
    bool keeps_register; /* the sampled function holds its caller's frame register; known from DWARF
                          */
    size_t goal; /* the place of main, or of a thread's or fiber's function; SIZE_MAX if unseen */
    const char *beyond; /* without a goal: a name for the callers that it knows it lacks, or NULL */
    bool capped;        /* the kernel stopped there */
    bool truncated;     /* it lacks its goal because the copy of the stack ended */
    bool at_gap; /* or because it did so early: the kernel stops at a page that was never touched */
    size_t needed_bytes; /* of that copy */
    double seconds;      /* that the walk took */
};

struct unwinder {
    /* Adds what it needs of each sample. With no @stack_bytes, it may get no copy of the stack. */
    void (*ask)(struct sampling *sampling, uint32_t stack_bytes);
    /* State for one process, until its mappings change. Both may be NULL. */
    void *(*open)(const struct process *process, const struct sampling *sampling);
    void (*close)(void *state);
    /* @trace starts empty, and without a goal. */
    void (*walk)(void *state, struct backtrace *trace, const struct process *process,
                 const struct sampling *sampling, const struct perf_record *sample);
    /* Of the tables that it reads in @object. May be NULL. */
    uint64_t (*table_bytes)(const struct object *object);
    /* What it gets wrong is due to the frames of some function, which is then named. */
    bool depends_on_frames;
};

extern const struct unwinder unwinder_frames, unwinder_sframe, unwinder_dwarf;

/* The @ask of one that reads a copy of the stack. */
void unwinder_ask_for_copy(struct sampling *sampling, uint32_t stack_bytes);
/* What all of them need together. */
struct sampling unwinders_ask(uint64_t frequency, uint32_t stack_bytes);
const struct unwinder *unwinder_of(size_t kind);
void unwinder_walk(size_t kind, struct backtrace *trace, struct process *process,
                   const struct sampling *sampling, const struct perf_record *sample);
/* Drops what they keep for @process. */
void unwinders_forget(struct process *process);
