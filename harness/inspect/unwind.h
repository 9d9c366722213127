/* DWARF's unwind tables, reduced to what matters for frame pointers. */
#pragma once

#include <elfutils/libdw.h>

#include "harness/inspect/image.h"

struct address_range {
    uint64_t start, end;
};

/* The item that holds @address. Items are @size bytes, start with a range, and are sorted by it. */
void *address_range_find(const void *items, size_t count, size_t size, uint64_t address);

/* What a rule can start from, beside a register's DWARF number. */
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

#define UNWIND_ROW_INIT                                                                            \
    (struct unwind_row)                                                                            \
    {                                                                                              \
        .cfa.base = BASE_UNKNOWN, .frame.base = BASE_SAME, .return_address.base = BASE_SAME        \
    }

struct unwind {
    Dwarf_CFI *eh_frame, *debug_frame; /* either may be NULL */
    Dwarf *dwarf;                      /* that owns the second */
    bool is_go;                        /* whose own functions are those in .debug_frame alone */
    struct address_range *functions;   /* sorted */
    size_t count;
    bool damaged; /* so some functions may be missing */
};

/* Reads .eh_frame, and .debug_frame for the functions that this lacks. Without either, @count
 * stays 0. */
void unwind_init(struct unwind *unwind, const struct image *image);
bool unwind_row_at(const struct unwind *unwind, struct unwind_row *row, uint64_t address,
                   int frame_register);
/* Where each of the @registers is saved, from the CFA; 0 for one that is not. */
void unwind_saved_slots(const struct unwind *unwind, int64_t *slots, const int *registers,
                        size_t count, uint64_t address);
/* Whether @address is in a function that Go's compiler made. */
bool unwind_is_go(const struct unwind *unwind, uint64_t address);
bool unwind_covers(const struct unwind *unwind, uint64_t address);
void unwind_release(struct unwind *unwind);
