/* The ways to find a sample's callers. Each has a file unwinder_NAME.c with its operations. */
#pragma once

#include "harness/profile/spaces.h"

enum { MAX_FRAMES = 4096 };

/* The stack that one unwinder found for one sample, with the innermost frame first. */
struct backtrace {
    uint64_t addresses[MAX_FRAMES]; /* the sampled address, and then the return addresses */
    struct site sites[MAX_FRAMES];  /* all have an object */
    size_t count;
    /* The position of main, or of the function of a thread or a fiber. A stack is whole if it gets
     * that far. SIZE_MAX if the walk did not see that function. */
    size_t goal;
    const char *beyond;  /* without a goal: a label for the missing callers, or NULL for none */
    bool capped;         /* the kernel's limit on the depth ended the walk */
    bool truncated;      /* the goal was missed because the copy of the stack was too small */
    bool at_gap;         /* it was missed because the kernel's copy ended at an untouched page */
    bool keeps_register; /* DWARF only: the frame register still holds the first caller's value */
    size_t needed_bytes; /* how much of the copy of the stack was read */
    double seconds;      /* how long the walk took */
};

/* Returns the number of frames up to and including the goal, or of all if there is no goal. */
static inline size_t backtrace_depth(const struct backtrace *trace)
{
    return trace->goal == SIZE_MAX ? trace->count : trace->goal + 1;
}

struct unwinder {
    /* Make and free the state for one process. Both are NULL if the unwinder needs none. */
    void *(*open)(const struct process *process, const struct sampling *sampling);
    void (*close)(void *state);
    /* Fills @trace, which starts empty and without a goal. */
    void (*walk)(void *state, struct backtrace *trace, const struct process *process,
                 const struct sampling *sampling, const struct perf_record *sample);
    /* Returns the size of the tables that it reads in @object. NULL if it reads none. */
    uint64_t (*table_bytes)(const struct object *object);
};

extern const struct unwinder unwinder_frames, unwinder_sframe, unwinder_dwarf;
extern const struct unwinder *const unwinders[UNWINDER_KINDS];

/* Returns a sampling that gives the unwinders what they need, for the caller to add the CPUs to.
 * With @stack_bytes of 0, only frame pointers can be followed. */
struct sampling unwinders_sampling(uint64_t frequency, uint32_t stack_bytes);
/* Overwrites @trace with the stack that the unwinder of this @kind finds. */
void unwinder_walk(size_t kind, struct backtrace *trace, struct process *process,
                   const struct sampling *sampling, const struct perf_record *sample);
