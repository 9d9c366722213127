/* Unwinds a sample's copy of the stack by DWARF. The only user of libdwfl. */
#pragma once

#include "harness/inspect/arch.h"
#include "harness/profile/records.h"
#include "harness/profile/spaces.h"

enum { MAX_FRAMES = 4096 };

/* Innermost first. */
struct backtrace {
    uint64_t addresses[MAX_FRAMES]; /* as a walk by frame pointers would give them */
    struct site sites[MAX_FRAMES];
    size_t count;
    bool complete;  /* it ends in a frame that nothing called */
    bool truncated; /* it ends because the copy does */
    size_t needed_bytes;
};

struct unwinder *unwinder_new(const struct process *process, const struct arch *arch);
/* Stops at code without unwind tables, where libdwfl would go on by frame pointers. */
void unwinder_walk(struct unwinder *unwinder, struct backtrace *trace,
                   const struct process *process, const struct perf_record *sample);
void unwinder_free(struct unwinder *unwinder);
