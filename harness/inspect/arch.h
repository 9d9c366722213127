/* What the census and the profiler need to know about an architecture. Each has a file of its
 * own, and is listed in arch.c. */
#pragma once

#include "harness/inspect/unwind.h"

struct arch {
    const char *name;
    int machine;
    unsigned sframe_abi;
    /* DWARF register numbers. */
    int frame_register;
    int stack_register;
    int pc_register;   /* which the rules of PLT stubs read; 0 if it has no number */
    int link_register; /* in which a call leaves the return address, or BASE_UNKNOWN */
    /* The CFA's distance from the stack pointer as a function is entered. */
    int64_t entry_cfa_offset;
    /* Whether @row, whose instructions are at @code, shows a frame on the chain. */
    bool (*has_frame)(const struct unwind_row *row, const uint8_t *code);
    /* Whether the usual flags that keep frames give one to a function with this @row. */
    bool (*needs_frame)(const struct unwind_row *row);
    /* Whether a function's @code seems to align its stack or to grow it by a variable amount, which
     * takes a frame under any flag. */
    bool (*forces_frame)(const uint8_t *code, size_t size);
    /* How many direct calls to the @targets the @size bytes of @code at @address seem to hold. */
    size_t (*count_calls)(const uint8_t *code, size_t size, uint64_t address,
                          struct address_range targets);
    /* Whether the registers saved at @address lie as no compiler puts them. May be NULL. */
    bool (*is_handwritten)(const struct unwind *unwind, uint64_t address);
    /* The registers that unwinding needs: perf's mask, and each one's DWARF number in its order. */
    uint64_t sampled_mask;
    const int *sampled_registers;
    size_t sampled_count;
};

enum { SAMPLED_PC = -1 }; /* stands for the program counter among the sampled registers */

extern const struct arch arch_x86_64, arch_aarch64;

/* Returns NULL for an architecture that fpab cannot analyse, and for an image that is not open. */
const struct arch *arch_of(const struct image *image);
/* Names any architecture. The caller frees the name. */
char *arch_name(const struct image *image);

/* Returns the architecture that fpab runs on, or NULL if it cannot analyse that. */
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
