/* What the census needs to know about an architecture. */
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
};

extern const struct arch arch_x86_64, arch_aarch64;
