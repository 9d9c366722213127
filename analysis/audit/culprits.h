/* Who breaks the stacks that an audit sampled, and what rebuilding them would gain. All shares are
 * in percent of all samples, by weight, and NaN without samples. */
#pragma once

#include "analysis/audit/stacks.h"
#include "analysis/base/strlist.h"
#include "analysis/stats/estimate.h"

/* Of an object, of a source package, or of all objects of a kind. */
struct harm {
    double through_pct;   /* stacks that pass through it, and so would suffer from its opt-out */
    double broken_pct;    /* walks by frame pointers that end in it; these add up */
    double lacking_pct;   /* those that it would end if nothing else did; these overlap */
    double hiding_pct;    /* those that are whole, and lack a caller for its lack of a frame */
    double unchecked_pct; /* that cannot be judged, since DWARF stops in it */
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
    double whole_pct; /* by frame pointers, with it and all before it rebuilt */
};

struct unwinder_shares {
    struct interval whole, exact;
    double endings_pct[ENDINGS];
};

/* It points into the stacks. */
struct culprits {
    const struct stacks *stacks;
    double lost_pct; /* of the samples that there should have been */
    struct unwinder_shares unwinders[UNWINDER_KINDS];
    struct harm kinds[OBJECT_KINDS];
    struct object_harm *objects; /* all, worst first */
    size_t culprit_count;        /* of those, the ones that do harm */
    struct source_harm *sources;
    size_t source_count;
    struct rebuild_step *steps;
    size_t step_count;
    double unsure_pct; /* stacks that are not whole, and not known to their end */
    size_t first_few;  /* steps that bring nearly all of the gain; 0 if there is none to speak of */
    struct strlist unmet; /* names that were chosen, and are on no stack */
};

/* The sources that are @chosen, by any of their names, are the first few to be rebuilt. */
struct culprits culprits_of(const struct stacks *stacks, const struct strlist *chosen);
void culprits_release(struct culprits *culprits);
