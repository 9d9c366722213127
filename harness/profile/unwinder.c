#include "harness/profile/unwinder.h"

#include "analysis/base/file.h"
#include "analysis/base/quantity.h"
#include "harness/process/clock.h"

const struct unwinder *const unwinders[UNWINDER_KINDS] = {
    [UNWINDER_FRAMES] = &unwinder_frames,
    [UNWINDER_SFRAME] = &unwinder_sframe,
    [UNWINDER_DWARF] = &unwinder_dwarf,
};

struct sampling unwinders_sampling(uint64_t frequency, uint32_t stack_bytes)
{
    AUTO_FREE char *text = file_peek("/proc/sys/kernel/perf_event_max_stack");
    uint64_t cap;
    if (!text || !quantity_count(text, &cap))
        cap = PERF_MAX_STACK_DEPTH;
    return (struct sampling){arch_native(), .by_cycles = true, .frequency = frequency,
                             .chain = true, .chain_cap = cap,  .stack_bytes = stack_bytes};
}

void unwinder_walk(size_t kind, struct backtrace *trace, struct process *process,
                   const struct sampling *sampling, const struct perf_record *sample)
{
    const struct unwinder *unwinder = unwinders[kind];
    struct unwinder_state *state = &process->unwinding[kind];
    if (unwinder->open && !state->data)
        *state = (struct unwinder_state){unwinder->open(process, sampling), unwinder->close};
    trace->count = trace->needed_bytes = 0;
    trace->goal = SIZE_MAX;
    trace->beyond = NULL;
    trace->capped = trace->truncated = trace->at_gap = trace->keeps_register = false;
    double start = clock_seconds();
    unwinder->walk(state->data, trace, process, sampling, sample);
    trace->seconds = clock_seconds() - start;
}
