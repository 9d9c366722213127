/* Counts an ELF file's functions by what they do with the frame-pointer register. */
#pragma once

#include "analysis/audit/frames.h"
#include "analysis/study/profile.h"
#include "analysis/study/study.h"
#include "harness/inspect/unwind.h"

/* Leaves out what no flag governs, and what is no function of its own: PLT stubs, start-up code
 * and split-off cold parts. Where it cannot tell, @census->unknown says why. */
void census_take(struct census *census, const struct image *image);
/* The same without the code's hash, and with the @signs unless that is NULL. */
void census_count(struct census *census, struct census_signs *signs, const struct image *image);

/* One function. */
struct frame_use {
    enum frame_class class;
    bool bare, handwritten; /* as in the signs */
};

struct frame_use census_examine(const struct image *image, const struct unwind *unwind,
                                const struct address_range *range);
enum frame_class census_classify(const struct image *image, const struct unwind *unwind,
                                 const struct address_range *range);
/* Whether that function moves the stack pointer. A compiler that keeps frames gives it one then. */
bool census_moves_stack(const struct image *image, const struct unwind *unwind,
                        const struct address_range *range);
