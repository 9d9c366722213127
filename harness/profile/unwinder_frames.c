/* Unwinds by frame pointers, which the kernel has followed already. */
#include <sys/param.h>

#include "harness/profile/unwinder.h"

/* The kernel's chain is believed up to its first address that is not code. */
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

const struct unwinder unwinder_frames = {.walk = walk};
