/* Adds the samples of any processes to an audit's counts, as they arrive. It stores no stack. */
#pragma once

#include "harness/profile/sampler.h"
#include "harness/profile/stack_judge.h"

struct stack_counter {
    /* Set by the caller: */
    struct stacks *stacks;
    const struct sampling *sampling;
    size_t spare_files; /* how many more descriptors this process may open */

    /* Private. An object's tag is its position in @objects plus 1. A symbol's tag is 1 if a true
     * stack had its function among the callers of main or of a thread's function. Such a function
     * is start-up code. */
    struct sample_sink sink;
    struct judged_sample *judged;
    struct object **objects; /* in the order that the objects of @stacks will have */
    size_t object_count;
    struct object *unmapped;     /* stands for code that is in no known mapping */
    struct index groups, hidden; /* find a group's position, and the hidden processes seen so far */
    uint64_t first_ns;
};

/* Returns the sink, which ignores fpab's own samples. @counter must not move afterwards. */
struct sample_sink *stack_counter_start(struct stack_counter *counter);
/* Adds the objects to the stacks, without their packages, and releases @counter. */
void stack_counter_finish(struct stack_counter *counter);
