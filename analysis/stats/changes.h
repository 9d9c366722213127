/* Change points in a series of nightly estimates. docs/nightly.md gives the method.
 *
 * The spread between nights comes from the differences of successive ones, without the last three
 * and those beyond 3.5 standard deviations. The threshold's chance is for a change that is three
 * nights old, and is far smaller for a younger or an older one. A night votes for the level to
 * which it is nearer, and the latest level needs a lead of about two votes, and an earlier one of
 * three. One or two nights that stand out from those on both sides of them are outliers, and count
 * for nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The nights over which a new change is looked for. */
enum { LOOK_BACK = 40 };
/* The standard deviation between sittings that is assumed until a history shows more. */
#define USUAL_SITTING_SPREAD 0.0025

struct night {
    double value; /* a log ratio */
    double error;
    bool marked;      /* something is known to have changed since the night before */
    bool trusted;     /* and there is reason to believe this night alone */
    size_t processor; /* from 0. Each has a level of its own, and a change moves them all */
    double luck;      /* as in an estimate: nights of one link share it */
};

/* A run of nights without a change. */
struct level {
    size_t start, end;
    size_t earliest, latest; /* the starts that fit nearly as well */
    double value;            /* with several processors, the one before and the step from it */
    double error;
    double luck; /* the most of any of its nights */
};

struct levels {
    struct level *items; /* at least one, given a night */
    size_t count;
    double spread; /* the sd between nights, beyond their own errors */
    double df;
};

/* A change is at least @min_step, and noise yields one near the end with about the chance @alpha.
 */
struct levels changes_find(const struct night *nights, size_t count, double alpha, double min_step);
void levels_release(struct levels *levels);
