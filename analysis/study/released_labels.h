/* Derives from labels the facts that released studies do not store, such as those about the sides
 * of release 0.1.0. No other code may interpret a label. This describes what was released, and so
 * never follows later changes. */
#pragma once

#include "analysis/study/study.h"

/* Sets the plan's sides and its factorial, from the labels and from what the targets record. */
void released_derive_sides(struct study *study);
/* The side_facts_comparison_key() of what release 0.1.0 called "SIDE against BASELINE". */
char *released_comparison_key(const char *comparison);

/* The C compiler of @build. A build of Rust code stores both its compilers, as "RUSTC with CC". */
const char *released_c_compiler(const struct build_record *build);
