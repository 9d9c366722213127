/* What follows from the list of a study's variants. */
#pragma once

#include "analysis/study/study.h"

/* Four sides that cross one difference with one addition, as omit,fp,omit+pgo,fp+pgo do. */
struct square {
    size_t other;         /* fp; 0 if there is no such design */
    size_t baseline_plus; /* omit+pgo */
    size_t other_plus;    /* fp+pgo */
    const char *addition; /* "pgo", borrowed from the plan */
};

struct square design_square(const struct plan *plan);
/* The comparisons of one workload, which share the 5% chance of error. */
size_t design_comparisons(const struct plan *plan);
/* Whether @variant names a way to keep frame pointers. */
bool design_keeps_frames(const char *variant);
