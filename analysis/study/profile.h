/* A profile: what sampling a workload's stacks found. Each sample is weighted by its period, so
 * counts of samples may have fractions. A member's name is its stored key, as in study.h. */
#pragma once

#include "analysis/study/note.h"

/* How a stack walked by frame pointers or SFrame compares with the same sample unwound by DWARF. */
enum stack_class {
    STACK_EXACT,
    STACK_SKIPPED,  /* it is whole, but lacks some callers */
    STACK_BROKEN,   /* it ends too early, or goes astray */
    STACK_CAPPED,   /* it reached the limit on a stack's depth */
    STACK_UNJUDGED, /* DWARF gave too little to judge it by */
    STACK_CLASSES
};
/* What a function does with the frame-pointer register: it sets up a frame, leaves the register
 * alone, or uses it for data. */
enum frame_class { FRAME_UNKNOWN, FRAME_PRESENT, FRAME_NEEDLESS, FRAME_REUSED };
/* The ways to walk a stack. The last is the reference, by which the others are judged. */
enum unwinder_kind { UNWINDER_FRAMES, UNWINDER_SFRAME, UNWINDER_DWARF, UNWINDER_KINDS };

struct unwinder_name {
    const char *key; /* in JSON and in the names of files */
    const char *title;
    const char *name; /* in lists of unwinders, as perf has it */
};

extern const struct unwinder_name unwinder_names[UNWINDER_KINDS];

enum { UNWINDER_REFERENCE = UNWINDER_KINDS - 1 };
enum { NEED_STEP = 1024 };

extern const char *const stack_class_names[];
extern const char *const frame_class_names[];

/* One function on one side. */
struct function_side {
    uint64_t bytes;
    enum frame_class frame;
    /* In each pair of the runs that compare cost; trailing zeros are left out. */
    struct numbers samples;
    uint64_t instructions;
    uint64_t accesses; /* reads and writes of data */
    uint64_t calls;
    uint64_t skips;  /* stacks that lost a caller through it */
    uint64_t breaks; /* stacks that broke in it */
    uint64_t stops;  /* walks by SFrame that ended in it */
};

struct profile_function {
    char *object;
    char *name;
    bool rebuilt;
    struct function_side *sides; /* none if it is only named in a call tree */
    size_t side_count;
};

/* Three lists with an entry for each node. Node 0 is the root; a parent precedes its children. */
struct call_tree {
    struct numbers parents;
    struct numbers functions; /* indexes into the profile's functions */
    struct numbers samples;   /* the stacks that end at the node */
};

/* What one unwinder made of one side's samples. */
struct unwound {
    /* [pair * STACK_CLASSES + class]. Release 0.1.0 has them for frame pointers alone, and lacks
     * the times and the bytes. */
    struct numbers stacks;
    uint64_t with_main; /* the stacks that reach main() */
    struct call_tree tree;
    uint64_t walks;
    double walk_s;
    uint64_t table_bytes; /* the most bytes of unwind tables that a run had mapped */
    uint64_t heap_bytes;  /* the most that the unwinder held for a process */
};

struct profile_side {
    struct numbers samples; /* in each pair of the runs that compare cost */
    uint64_t rebuilt_samples;
    double cpu_s;
    double kernel_s;
    uint64_t instructions;
    uint64_t rebuilt_calls; /* of rebuilt functions, in the one run that was counted */
    /* From the runs with the largest copy of the stack: */
    struct unwound by[UNWINDER_KINDS];
    /* A histogram of how much of a whole stack unwinding had to read. Entry i counts the stacks
     * that needed more than i and at most i + 1 times NEED_STEP bytes. */
    struct numbers needs;
};

/* What one way of sampling cost, over all sides. */
struct sampling_cost {
    uint64_t stack_bytes; /* how much of the stack each sample copied; 0 for frame pointers alone */
    uint64_t samples;
    uint64_t lost;
    uint64_t truncated;
    uint64_t bytes;
    double unwind_s;
    struct numbers slowdowns; /* a log ratio for each pair */
};

struct profile {
    char *event;
    uint64_t frequency;
    bool brief;             /* it has only a few rounds of stacks, as `fpab measure` takes them */
    struct note *uncounted; /* why there are no instruction counts, or NULL */
    struct notes refusals;  /* one for each file whose SFrame was not read */
    struct profile_side *sides;
    size_t side_count;
    struct sampling_cost *costs; /* by rising size */
    size_t cost_count;
    struct profile_function *functions;
    size_t function_count;
};

extern const struct record_type profile_type;

/* The name of @workload's profile in its target's folder. */
char *profile_file(const char *workload);
/* Checks what readers rely on: the number of sides, and the trees' links. */
bool profile_check(const struct profile *profile, size_t sides, struct error *err);
/* The counts of @function on @side, which are all zero if nothing is known. */
const struct function_side *function_on(const struct profile_function *function, size_t side);
void profile_release(struct profile *profile);
