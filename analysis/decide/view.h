/* The figures of a package that a decision goes by: those of one processor, or a combination of
 * several. docs/method.md gives the formulas. */
#pragma once

#include "analysis/findings/findings.h"

/* Under COMBINE_AVERAGE, flawed results are left out if there are this many sound ones for each. */
enum { SOUND_FOR_EACH_FLAWED = 3 };

/* Whose figures a decision goes by. */
struct processor_view {
    const char *processor; /* a single processor, or NULL for all of them combined */
    enum combine rule;     /* how they are combined */
    const struct policy *policy;
    const char *arch;
};

/* What a view sees of a package. A figure has no pairs if a processor that it needs has none, and
 * then it names that processor. */
struct viewed {
    struct processor_figure mean;
    struct processor_figure *workloads; /* one for each of the target's */
    struct processor_figure all;        /* their tally */
    struct strlist processors;          /* those that are in @mean */
    /* A processor with results that are not in @mean, because they are flawed or cover only some
     * workloads, and a code that says which. Both are NULL if there is none. */
    const char *left_out, *left_out_code;
};

struct viewed view_package(const struct processor_view *view, const struct target_findings *target,
                           size_t side);
/* The processor in @viewed that has most of the error of a figure with that @scope. NULL if none
 * has over two thirds of it, so that another study on any processor would do as well. */
const char *view_noisiest(const struct processor_view *view, const struct viewed *viewed,
                          const struct scope *scope);
/* All processors that have a figure for one of its workloads, or else those on which it failed. */
struct scope view_processors(const struct target_findings *target, size_t side);
void viewed_release(struct viewed *viewed);
