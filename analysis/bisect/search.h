/* Which commit to measure next, and when the search is over. It depends on the measurements alone,
 * so giving them again restores it.
 *
 * Each end is measured two to five times, until they are three standard errors apart. Then it takes
 * the commit that is most nearly as likely to have the change as not. At 99%, that must differ from
 * each of its parents, in two studies or more. It gives up after five studies of a commit, or 60 in
 * all.
 *
 * That assumes one step. If it names no commit, and one that it measured lies at neither end's
 * level, there are more. It then seeks the first step, between the good end and that commit. */
#pragma once

#include "analysis/bisect/belief.h"
#include "analysis/stats/estimate.h"

enum search_state {
    /* It wants a measurement: */
    SEARCH_ENDS,
    SEARCH_NARROWING,
    SEARCH_CONFIRMING,
    /* It is over: */
    SEARCH_FOUND,
    SEARCH_SEVERAL,      /* the candidates cannot be told apart */
    SEARCH_NO_STEP,      /* the likeliest commit does not differ from its parent */
    SEARCH_ENDS_ALIKE,   /* their difference is negligible */
    SEARCH_ENDS_UNCLEAR, /* or did not show */
    SEARCH_END_UNUSABLE,
};

extern const char *const search_state_names[];

struct search {
    const struct commits *commits;
    struct measurement *measurements;
    size_t count;

    enum search_state state;
    size_t last;          /* the commit up to which it seeks a step: at first the bad end */
    size_t next;          /* the commit that it wants, */
    double precision_pct; /* and to what half-width */
    struct estimate ends; /* the bad one less the good one */
    double *chances;      /* by commit; all 0 until the ends differ */
    size_t best;          /* the likeliest, and once that has been checked */
    size_t parent;        /* the parent to which it is nearest, or else the good end, */
    struct estimate step; /* and the difference */
};

struct search search_start(const struct commits *commits);
void search_add(struct search *search, struct measurement measurement);
static inline bool search_is_over(const struct search *search)
{
    return search->state >= SEARCH_FOUND;
}
/* The belief's, but none unless the search has found one or several. */
struct numbers search_candidates(const struct search *search);
/* The latest measured commit before all candidates, and the earliest that holds them all. */
void search_neighbours(const struct search *search, size_t *before, size_t *after);
/* All that is known of one @commit's overhead. */
struct estimate search_level(const struct search *search, size_t commit);
/* Whether the step that it seeks goes up. */
bool search_rose(const struct search *search);
/* Whether there is another step than the one among the candidates. */
bool search_is_partial(const struct search *search);
void search_release(struct search *search);
