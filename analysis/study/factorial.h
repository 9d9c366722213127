/* Four sides that cross one difference with one addition, as omit,fp,omit+pgo,fp+pgo do. */
#pragma once

#include "analysis/study/side.h"

struct factorial {
    /* Places among the sides. The fourth is the baseline. */
    uint64_t other;         /* fp */
    uint64_t baseline_plus; /* omit+pgo */
    uint64_t other_plus;    /* fp+pgo */
    char *addition;         /* "pgo", for printing */
};

extern const struct record_type factorial_type;

/* NULL if the @sides make none. */
struct factorial *factorial_find(const struct side_facts *sides, size_t count);
struct factorial *factorial_new(size_t other, size_t baseline_plus, size_t other_plus,
                                const char *addition);
/* Accepts NULL. */
void factorial_free(struct factorial *factorial);
