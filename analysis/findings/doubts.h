/* Reasons for which a cost that did not show may still be there. A figure with one is never
 * negligible, and its package is never kept on its strength. */
#pragma once

#include "analysis/findings/findings.h"

/* For a tree whose workloads have their figures on @side. Sets their totals and doubts. */
void doubts_find(struct findings *findings, size_t side);
/* Takes a verdict of negligible back, and with it the promise that more pairs would settle it. */
void doubts_apply(struct figure *figure);
/* The same for a @comparison, which gets the first of the @doubts as its reason. */
void doubts_apply_to(struct comparison *comparison, const struct notes *doubts);
