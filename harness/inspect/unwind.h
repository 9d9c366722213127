/* Unwind tables, reduced to what matters for frame pointers. */
#pragma once

#include <elfutils/libdw.h>

#include "harness/inspect/image.h"

struct address_range {
    uint64_t start, end;
};

/* The item that holds @address. Items are @size bytes, start with a range, and are sorted by it. */
void *address_range_find(const void *items, size_t count, size_t size, uint64_t address);

/* The rules that hold over one range of addresses. */
struct unwind_row {
    struct address_range range;
    int cfa_register; /* DWARF number; the CFA is this plus @cfa_offset */
    int64_t cfa_offset;
    bool cfa_indirect; /* ...or is loaded from there, in a realigned frame */
    bool frame_register_saved;
    int64_t saved_offset; /* from the CFA */
    bool outermost;       /* nothing called this: start-up code */
};

struct unwind {
    Dwarf_CFI *cfi;
    Dwarf *dwarf;                    /* set if the tables come from .debug_frame */
    struct address_range *functions; /* sorted */
    size_t count;
};

/* Prefers .eh_frame, unless .debug_frame covers more. Without either, @count stays 0. */
void unwind_init(struct unwind *unwind, const struct image *image);
bool unwind_row_at(const struct unwind *unwind, struct unwind_row *row, uint64_t address,
                   int frame_register);
bool unwind_covers(const struct unwind *unwind, uint64_t address);
void unwind_release(struct unwind *unwind);
