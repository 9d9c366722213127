/* DWARF's unwind tables, reduced to what matters for frame pointers. */
#pragma once

#include <elfutils/libdw.h>

#include "harness/inspect/image.h"

/* It includes @start, and excludes @end. */
struct address_range {
    uint64_t start, end;
};

/* Returns the item whose range holds @address, or NULL. Each item has @size bytes and starts with a
 * range, and the items are sorted by it. */
void *address_range_find(const void *items, size_t count, size_t size, uint64_t address);

/* The base of a rule is a register's DWARF number, or one of these. BASE_SAME means that the value
 * is unchanged. The CFA is the stack pointer as it was before the call to this function. */
enum { BASE_SAME = -2, BASE_CFA = -3, BASE_UNKNOWN = -4 };

/* A value is @base plus @offset, or what is loaded from there. */
struct unwind_rule {
    int base;
    int64_t offset;
    bool loads;
};

/* The rules that hold over one range of addresses, whether they come from DWARF or from SFrame. */
struct unwind_row {
    struct address_range range;
    struct unwind_rule cfa;
    struct unwind_rule frame; /* the caller's frame pointer */
    struct unwind_rule return_address;
    bool outermost;     /* nothing called this: start-up code */
    bool signal;        /* it returns to code that was interrupted, and made no call */
    bool signed_return; /* known from SFrame only */
};

/* The unwind tables of one file. They point into its image. */
struct unwind {
    Dwarf_CFI *eh_frame, *debug_frame; /* either may be NULL */
    Dwarf *dwarf;                      /* owns @debug_frame */
    bool is_go;                        /* Go's toolchain linked the file */
    struct address_range *functions;   /* sorted */
    size_t count;
    bool damaged; /* some entries could not be read, so functions may be missing */
};

/* Reads .eh_frame, and .debug_frame for any other functions. With neither, @count is 0. */
void unwind_init(struct unwind *unwind, const struct image *image);
/* Fills @row with the rules from @address on. Returns false if no table has any. */
bool unwind_row_at(const struct unwind *unwind, struct unwind_row *row, uint64_t address,
                   int frame_register);
/* Fills @slots with the offset from the CFA at which each register is saved, or 0 if it is not. */
void unwind_saved_slots(const struct unwind *unwind, int64_t *slots, const int *registers,
                        size_t count, uint64_t address);
/* Whether @address is in a function that Go's compiler made. */
bool unwind_is_go(const struct unwind *unwind, uint64_t address);
bool unwind_covers(const struct unwind *unwind, uint64_t address);
void unwind_release(struct unwind *unwind);
