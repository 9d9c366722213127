/* Checks for reasons not to believe all that a figure seems to say, such as little time in rebuilt
 * code, or sides that wait for different times. Such a reason is a caveat. A figure with a caveat
 * is never negligible, and cannot be the ground for keeping frame pointers. The exception is little
 * time in rebuilt code, for which a decision scales the figure. Some caveats rule out other
 * verdicts too.
 *
 * A new caveat needs a code in study/codes.h, a sentence in caveat_wordings[], and a call of
 * add_caveat() in caveats.c. If it applies to stored studies, raise SUMMARY_RULES too. */
#pragma once

#include "analysis/findings/findings.h"

/* Checks @side of every workload, whose figures must be set. It sets the side's caveats, total and
 * host state, and withholds the verdicts that the caveats rule out. */
void caveats_find(struct findings *findings, size_t side);
/* Makes the verdict of @comparison inconclusive if the caveats of @side rule it out. Any
 * inconclusive comparison without a reason then gets a copy of the first caveat as its reason. */
void caveats_apply(struct comparison *comparison, const struct side_findings *side);
