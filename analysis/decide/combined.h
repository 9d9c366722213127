/* One figure from those of several processors, by the policy's rule. */
#pragma once

#include "analysis/findings/figure.h"
#include "analysis/study/policy.h"

/* Whose figures a decision goes by. */
struct processor_view {
    const char *processor; /* one, or with NULL all by this: */
    enum combine rule;     /* the mean, or weights */
    const struct policy *policy;
    const char *arch;
};

/* What @view sees of a @figure with that @scope. It has no pairs if a processor that it needs has
 * none, and then it names that one. */
struct processor_figure combined_figure(const struct processor_view *view,
                                        const struct figure *figure, const struct scope *scope);
/* What @processor counts for in the fleet of @view's policy; 0 if it is not in it. */
double combined_weight(const struct processor_view *view, const char *processor);
