/* The chance of each commit that it brought the change.
 *
 * The levels before and after the step are unknown, commits may scatter by 0.1 to 0.6 points, and
 * one study in 50 may be wild. */
#pragma once

#include "analysis/bisect/commits.h"

#define CANDIDATES_HOLD 0.95

/* One study of one commit. */
struct measurement {
    size_t commit;
    double value; /* a log ratio; NaN if the commit cannot be measured */
    double error;
    double luck; /* as in an estimate: all studies of a commit share it */
};

/* Fills in the @chances of all @commits. The change is sought up to the commit @last. The
 * good end lies near @good, and @last near @bad, which differs. */
void belief_find(double *chances, const struct commits *commits, size_t last,
                 const struct measurement *measurements, size_t count, double good, double bad);
/* The fewest commits that hold CANDIDATES_HOLD of it and any that are as likely, the likeliest
 * first. */
struct numbers belief_candidates(const double *chances, const struct commits *commits);
/* The chance that @commit has the change. */
double belief_is_bad(const double *chances, const struct commits *commits, size_t commit);
