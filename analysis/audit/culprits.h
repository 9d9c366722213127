/* Who breaks the stacks that an audit sampled, and what rebuilding them would gain. All shares are
 * in percent of all samples, by weight, and NaN without samples. */
#pragma once

#include "analysis/audit/stacks.h"
#include "analysis/base/strlist.h"
#include "analysis/stats/estimate.h"

/* What an object, a source package, or all objects of a kind do to the sampled stacks. */
struct harm {
    double through_pct;   /* stacks that pass through it, and so would suffer from its opt-out */
    double broken_pct;    /* walks by frame pointers that end in it; these add up */
    double lacking_pct;   /* walks that it would end if nothing else did; these overlap */
    double hiding_pct;    /* whole walks that miss a caller because it has no frame */
    double unchecked_pct; /* walks that cannot be judged, since DWARF stops in it */
};

struct object_harm {
    const struct stack_object *record;
    struct harm harm;
    double stops_pct[UNWINDER_KINDS]; /* each unwinder's walks that end in it */
};

/* What is rebuilt as one: a source package, or a file that has no package. */
struct source_harm {
    const char *name;
    bool is_package;
    struct strlist packages;
    struct harm harm;
};

struct rebuild_step {
    const struct source_harm *source;
    double whole_pct; /* whole walks by frame pointers, after this step and all before it */
};

struct unwinder_shares {
    struct interval whole, exact;
    double endings_pct[ENDINGS];
};

/* It points into the stacks, which must outlive it. */
struct culprits {
    const struct stacks *stacks;
    double lost_pct; /* the lost samples, as a share of all samples, lost or not */
    struct unwinder_shares unwinders[UNWINDER_KINDS];
    struct harm kinds[OBJECT_KINDS];
    struct object_harm *objects; /* all, worst first */
    size_t culprit_count;        /* how many of the objects do harm */
    struct source_harm *sources; /* worst first */
    size_t source_count;
    struct rebuild_step *steps; /* the best order in which to rebuild sources */
    size_t step_count;
    double unsure_pct;           /* stacks that are not whole, and not known to their end */
    size_t main_step_count;      /* how many steps bring nearly all of the gain; may be 0 */
    struct strlist unseen_names; /* names that were chosen, and are on no stack */
};

/* Sources that are @chosen, by their own name or by a binary package's, become the first steps. */
struct culprits culprits_of(const struct stacks *stacks, const struct strlist *chosen);
void culprits_release(struct culprits *culprits);
