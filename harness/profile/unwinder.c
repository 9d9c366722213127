#include "harness/profile/unwinder.h"

#include <malloc.h>
#include <sys/param.h>

#include "harness/process/clock.h"

static const struct unwinder *const unwinders[UNWINDER_KINDS] = {
    [UNWINDER_FRAMES] = &unwinder_frames,
    [UNWINDER_SFRAME] = &unwinder_sframe,
    [UNWINDER_DWARF] = &unwinder_dwarf,
};

void unwinder_ask_for_copy(struct sampling *sampling, uint32_t stack_bytes)
{
    sampling->stack_bytes = stack_bytes;
}

struct sampling unwinders_ask(uint64_t frequency, uint32_t stack_bytes)
{
    struct sampling sampling = {.arch = arch_native(), .by_cycles = true, .frequency = frequency};
    for (size_t kind = 0; kind < UNWINDER_KINDS; kind++)
        unwinders[kind]->ask(&sampling, stack_bytes);
    return sampling;
}

const struct unwinder *unwinder_of(size_t kind)
{
    return unwinders[kind];
}

void unwinder_walk(size_t kind, struct backtrace *trace, struct process *process,
                   const struct sampling *sampling, const struct perf_record *sample)
{
    const struct unwinder *unwinder = unwinders[kind];
    if (unwinder->open && !process->unwinding[kind])
        process->unwinding[kind] = unwinder->open(process, sampling);
    trace->count = trace->needed_bytes = 0;
    trace->goal = SIZE_MAX;
    trace->beyond = NULL;
    trace->capped = trace->truncated = trace->at_gap = trace->keeps_register = false;
    double start = clock_seconds();
    unwinder->walk(process->unwinding[kind], trace, process, sampling, sample);
    trace->seconds = clock_seconds() - start;
}

static size_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

void unwinders_forget(struct process *process)
{
    for (size_t kind = 0; kind < UNWINDER_KINDS; kind++) {
        if (!process->unwinding[kind])
            continue;
        size_t before = process->heap_bytes ? heap_in_use() : 0;
        unwinders[kind]->close(process->unwinding[kind]);
        process->unwinding[kind] = NULL;
        if (process->heap_bytes)
            process->heap_bytes[kind] =
                MAX(process->heap_bytes[kind], before - MIN(before, heap_in_use()));
    }
}
