/* Whether a file was built with frame pointers, from that file alone. docs/audits.md has the rule.
 *
 * A function with a frame counts as kept, unless it aligns its stack or grows it by a variable
 * amount, which forces one. It counts as lacking if it moves the stack pointer without a frame, or
 * if it reuses the register and saves registers in an order that GCC or Clang would. */
#pragma once

#include "analysis/study/study.h"

/* What tells how a file was compiled, where there is no other build to set it against. */
struct census_signs {
    uint64_t forced;          /* functions that would have their frame under any flag */
    uint64_t bare;            /* frameless functions to which the flag would have given a frame */
    uint64_t handwritten;     /* functions that reuse the register, and are no compiler's work */
    uint64_t covered_bytes;   /* the code that unwind tables cover */
    uint64_t go_bytes;        /* the uncovered code in which Go's frames were counted */
    uint64_t uncovered_calls; /* the calls in all other uncovered code */
    bool tables_damaged;
    bool only_assembly; /* its symbols name its sources, and all are assembly */
};

/* Whether the parts of something have a property. */
enum answer { ANSWER_UNKNOWN, ANSWER_YES, ANSWER_NO, ANSWER_MIXED, ANSWERS };
extern const char *const answer_names[];

/* Returns the answer for two parts together. A part that is unknown does not count. */
enum answer answer_join(enum answer a, enum answer b);
static inline bool answer_lacks(enum answer answer)
{
    return answer == ANSWER_NO || answer == ANSWER_MIXED;
}

/* Whether a rebuild with the flag would give a frame to a function that is seen to lack one. */
bool frames_flag_changes(const struct census *census, const struct census_signs *signs);
/* Whether code without unwind tables makes so many calls that it is more than a few functions. */
bool frames_has_unseen_functions(const struct census *census, const struct census_signs *signs);
/* Whether so much of its compiled code lacks unwind tables that the rest does not speak for it. */
bool frames_lack_tables(const struct census *census, const struct census_signs *signs);
/* Returns whether the file was built with frame pointers. If that is unknown, *@why gets a note
 * that the caller frees, and otherwise NULL. */
enum answer frames_judge(const struct census *census, const struct census_signs *signs,
                         struct note **why);
