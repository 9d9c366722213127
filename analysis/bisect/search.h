/* A bisection for noisy measurements: which commit to measure next, and when the search is over.
 * Its state depends on the measurements alone, so adding them again restores it.
 *
 * It measures both ends until they are three standard errors apart. From then on it keeps, for each
 * commit, the chance that this commit brought the change (its belief), and measures where the
 * outcome is least certain. A commit that reaches 99% must also differ from each of its parents. If
 * no single step explains the measurements, it seeks the first of several. */
#pragma once

#include "analysis/bisect/commits.h"
#include "analysis/stats/estimate.h"

#define CANDIDATES_HOLD 0.95

/* One study of one commit. */
struct measurement {
    size_t commit;
    double value; /* a log ratio; NaN if the commit cannot be measured */
    double error;
    double systematic_sd; /* as in struct estimate; all studies of a commit share it */
};

/* The indexes of the commits that may have brought the change, the likeliest first. */
struct candidates {
    size_t *items;
    size_t count;
};

/* Returns the fewest commits whose @chances add up to CANDIDATES_HOLD, and also any commit that is
 * as likely as the last of those. */
struct candidates belief_candidates(const double *chances, const struct commits *commits);
void candidates_release(struct candidates *candidates);

enum search_state {
    /* It wants a measurement: */
    SEARCH_ENDS,
    SEARCH_NARROWING,
    SEARCH_CONFIRMING,
    /* It is over: */
    SEARCH_FOUND,
    SEARCH_SEVERAL,      /* the candidates cannot be told apart */
    SEARCH_NO_STEP,      /* the likeliest commit does not differ from its parent */
    SEARCH_ENDS_ALIKE,   /* the difference between the ends is negligible */
    SEARCH_ENDS_UNCLEAR, /* the ends neither differ clearly nor are alike */
    SEARCH_END_UNUSABLE, /* one end cannot be measured */
};

extern const char *const search_state_names[];

struct search {
    const struct commits *commits;
    struct measurement *measurements;
    size_t count;

    enum search_state state;
    size_t last;          /* the commit up to which it seeks a step: at first the bad end */
    size_t next;          /* the commit to measure next */
    double precision_pct; /* the half-width to which to measure it */
    struct estimate ends; /* the bad end less the good end */
    double *chances;      /* by commit; all 0 until the ends differ */
    size_t best;          /* the likeliest commit */
    size_t parent;        /* once @best is checked: its parent of nearest level, or the good end */
    struct estimate step; /* @best less @parent */
};

/* The search points into @commits. Until it is over, measure @next and call search_add(). */
struct search search_start(const struct commits *commits);
void search_add(struct search *search, struct measurement measurement);
static inline bool search_is_over(const struct search *search)
{
    return search->state >= SEARCH_FOUND;
}
/* As belief_candidates(), but empty unless the state is SEARCH_FOUND or SEARCH_SEVERAL. */
struct candidates search_candidates(const struct search *search);
/* Sets *@before to the latest measured commit that contains no candidate and is an ancestor of the
 * likeliest one, or else to the good end. Sets *@after to the earliest measured commit that
 * contains all candidates, or else to the search's @last. */
void search_neighbours(const struct search *search, size_t *before, size_t *after);
/* The overhead at @commit, from all its measurements. */
struct estimate search_level(const struct search *search, size_t commit);
/* Whether the step that it seeks goes up. */
bool search_rose(const struct search *search);
/* Whether the candidates explain only a part of the change between the two ends, so that some other
 * commit changed the overhead too. */
bool search_is_partial(const struct search *search);
void search_release(struct search *search);
