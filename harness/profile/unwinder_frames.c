/* Unwinds by frame pointers, which the kernel has followed already. */
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/base/quantity.h"
#include "harness/profile/unwinder.h"

static void ask(struct sampling *sampling, uint32_t stack_bytes)
{
    (void)stack_bytes;
    AUTO_FREE char *text = file_peek("/proc/sys/kernel/perf_event_max_stack");
    sampling->chain = true;
    if (!text || !quantity_count(text, &sampling->chain_cap))
        sampling->chain_cap = PERF_MAX_STACK_DEPTH;
}

/* The chain holds up to its first address that is not code. */
static void walk(void *state, struct backtrace *trace, const struct process *process,
                 const struct sampling *sampling, const struct perf_record *sample)
{
    (void)state;
    for (size_t i = 0; i < MIN(sample->chain_count, MAX_FRAMES); i++) {
        struct site site = process_locate(process, sample->chain[i] - (i > 0));
        if (!site.object)
            break;
        trace->addresses[trace->count] = sample->chain[i];
        trace->sites[trace->count++] = site;
        if (site_is_main(&site))
            trace->goal = i;
    }
    trace->capped = trace->count >= sampling->chain_cap;
    trace->beyond = trace->count ? NULL : "[unknown]";
}

const struct unwinder unwinder_frames = {.ask = ask, .walk = walk, .depends_on_frames = true};
