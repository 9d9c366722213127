/* What a table shows of a decision: the figure that decided it, and the reason in a few words. */
#pragma once

#include "analysis/decide/decisions.h"

/* The deciding figure. A package that an obstacle left without one gets the best that there is:
 * its mean, or else its most costly workload. The interval is NaN if nothing was measured. */
struct deciding_figure decision_row_figure(const struct decision *decision, size_t side);
/* Whether it is judged by a scaled bound, because its workload is diluted. */
bool decision_row_is_scaled(const struct decision *decision);
/* The reason, for the caller to free. It says whose figure the row shows, unless that is the
 * package's mean. Processors that are among the @numbered ones are called P1, P2 and so on, and
 * with NULL they go by their names. */
char *decision_row_reason(const struct decision *decision, const struct decisions *decisions,
                          const struct strlist *numbered);
/* Whether the reason says only that the package's mean is within its budget, or over it. */
bool decision_row_is_plain(const struct decision *decision, size_t side);
