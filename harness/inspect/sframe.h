/* SFrame tables of versions 1 to 3, as a second source of unwind rows.
 *
 * No release of libsframe reads all three, and its interface differs in each. Only version 3
 * describes GCC's realigned frames. */
#pragma once

#include "analysis/study/note.h"
#include "harness/inspect/arch.h"

/* One file's table. It points into the image. Zero-initialised has no functions. */
struct sframe {
    uint64_t bytes;       /* of the section; 0 if there is none */
    unsigned version;     /* 0 without a header */
    struct note *refusal; /* why a section is not read, or NULL */
    size_t count;         /* of the functions */

    /* Private: */
    const struct arch *arch;
    const uint8_t *section;
    uint64_t address;
    uint64_t functions_at, rows_at, rows_end; /* in the section */
    bool starts_from_entry; /* a function's address counts from its entry, not from the section */
    int8_t return_offset;   /* from the CFA, where it is the same in all rows; or 0 */
};

/* A section that is damaged or too new leaves no functions, and a refusal. */
void sframe_init(struct sframe *sframe, const struct image *image);
struct address_range sframe_function(const struct sframe *sframe, size_t number);
/* Fills @row with the rules from @address on. Returns false if there are none that can be read. */
bool sframe_row_at(const struct sframe *sframe, struct unwind_row *row, uint64_t address);
void sframe_release(struct sframe *sframe);
