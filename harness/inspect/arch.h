/* What the census and the profiler need to know about an architecture. */
#pragma once

#include "harness/inspect/unwind.h"

struct arch {
    const char *name;
    int machine;
    /* DWARF register numbers. */
    int frame_register;
    int stack_register;
    /* The CFA's distance from the stack pointer as a function is entered. */
    int64_t entry_cfa_offset;
    /* Whether @row, whose instructions are at @code, shows a frame on the chain. */
    bool (*has_frame)(const struct unwind_row *row, const uint8_t *code);
    /* The registers that unwinding needs: perf's mask, and each one's DWARF number in its order. */
    uint64_t sampled_mask;
    const int *sampled_registers;
    size_t sampled_count;
};

enum { SAMPLED_PC = -1 };

extern const struct arch arch_x86_64, arch_aarch64;

/* The one that fpab runs on, or NULL. */
static inline const struct arch *arch_native(void)
{
#if defined(__x86_64__)
    return &arch_x86_64;
#elif defined(__aarch64__)
    return &arch_aarch64;
#else
    return NULL;
#endif
}
