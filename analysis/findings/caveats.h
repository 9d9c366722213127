/* Checks for reasons not to believe all that a figure seems to say, such as little time in rebuilt
 * code, or sides that wait for different times. A figure with a caveat is never negligible, and its
 * package is never kept on its strength. Some caveats rule out other verdicts too. */
#pragma once

#include "analysis/findings/findings.h"

/* Checks @side of every workload, whose figures must be set. It sets the side's caveats, total and
 * host state, and withholds the verdicts that the caveats rule out. */
void caveats_find(struct findings *findings, size_t side);
/* Withholds from @comparison what the caveats of @side rule out. If that leaves it inconclusive
 * without a reason, the first caveat becomes the reason. */
void caveats_apply(struct comparison *comparison, const struct side_findings *side);
