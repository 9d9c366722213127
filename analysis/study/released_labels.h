/* Release 0.1.0 stored no facts about sides. This derives them from its labels, which no other
 * code may interpret. It describes that release, and so never follows later changes. */
#pragma once

#include "analysis/study/study.h"

/* Sets the plan's sides and its factorial, from the labels and from what the targets record. */
void released_derive_sides(struct study *study);
/* The key of the comparison that it called "SIDE against BASELINE". */
char *released_comparison_key(const char *comparison);
