/* Turns the samples of any processes into an audit's counts as they arrive, and keeps no stack. */
#pragma once

#include "analysis/audit/stacks.h"
#include "harness/inspect/census.h"
#include "harness/profile/unwinder.h"

struct met_function {
    struct frame_use use;
    bool starts; /* a process or a thread: it was seen beyond a goal */
};

struct stack_counter {
    struct stacks *stacks;
    const struct sampling *sampling;
    size_t spare_files; /* that this process may open */
    uint32_t own_pid;   /* whose samples do not count */

    struct spaces spaces;
    struct backtrace *traces; /* one for each unwinder */
    struct object **objects;  /* for each of the stacks' */
    size_t object_count;
    struct object *nowhere; /* stands for code in no known mapping */
    struct met_function *functions;
    size_t function_count;
    struct index groups, hidden;
    uint64_t first_ns;
};

/* Takes one record, as from sampler_drain(). */
void stack_counter_handle(void *context, const struct perf_record *record);
/* Describes the objects that were met, but for their packages. */
void stack_counter_finish(struct stack_counter *counter);
void stack_counter_release(struct stack_counter *counter);
