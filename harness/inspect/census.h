/* Counts an ELF file's functions by what they do with the frame-pointer register. */
#pragma once

#include "analysis/audit/frames.h"
#include "analysis/study/profile.h"
#include "harness/inspect/unwind.h"

/* Overwrites @census, and @signs unless that is NULL. PLT stubs, start-up code and split-off cold
 * parts are not counted. If the functions cannot be told apart, @census->unknown says why. */
void census_count(struct census *census, struct census_signs *signs, const struct image *image);
/* Counts the functions as census_count() does, and also hashes the code. */
void census_take(struct census *census, const struct image *image);

/* What one function does with the register. */
struct frame_use {
    enum frame_class class;
    bool bare;        /* it has no frame, and would get one from -fno-omit-frame-pointer */
    bool handwritten; /* it reuses the register, and saves registers as no compiler would */
};

/* Examines the function that covers @range. census_classify() returns the class alone. */
struct frame_use census_examine(const struct image *image, const struct unwind *unwind,
                                const struct address_range *range);
enum frame_class census_classify(const struct image *image, const struct unwind *unwind,
                                 const struct address_range *range);
/* Whether the code at @range holds the usual prologue of a frame. It needs no unwind tables. */
bool census_has_prologue(const struct image *image, const struct address_range *range);
/* Whether the function at @range moves the stack pointer, which earns it a frame under the flag. */
bool census_moves_stack(const struct image *image, const struct unwind *unwind,
                        const struct address_range *range);
