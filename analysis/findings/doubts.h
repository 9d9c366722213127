/* Reasons not to believe all that a figure seems to say. Under any of them it is never negligible,
 * and its package is never kept on its strength. Some rule out other verdicts too. */
#pragma once

#include "analysis/findings/findings.h"

/* For a tree whose workloads have their figures on @side. Sets their totals and doubts. */
void doubts_find(struct findings *findings, size_t side);
/* Takes the verdict back if it is among the @withheld. Unless that set is empty, it also takes back
 * the promise that more pairs would settle the figure. */
void doubts_apply(struct figure *figure, verdict_set withheld);
/* The same for a @comparison of the @side, which gets the first doubt as its reason. */
void doubts_apply_to(struct comparison *comparison, const struct side_findings *side);
