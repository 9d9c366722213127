/* Sets a walk against the true stack. Both run from the innermost frame. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analysis/study/profile.h"
#include "harness/profile/unwinder.h"

struct walks {
    const uint64_t *chain; /* up to its first address that is not code */
    size_t chain_count;
    bool capped; /* the kernel stopped there */
    const uint64_t *truth;
    size_t truth_count;
    size_t goal; /* the place in @truth of main, or of the thread's function; SIZE_MAX if unseen */
};

struct judgement {
    enum stack_class class;
    size_t frame; /* if it skipped or broke: the true frame whose caller it did not find */
};

struct judgement judge_walk(const struct walks *walks);
/* Set against itself, the truth is exact if it is whole, and otherwise not judged. */
struct judgement judge_trace(const struct backtrace *walk, const struct backtrace *truth);
