/* Finds the change points in a series of estimates, one for each night. docs/nightly.md gives the
 * method.
 *
 * A change must stand out from the spread between nights, which comes from the differences of
 * successive ones. Most nights before and after the change must also agree with it, so that one
 * outlier cannot raise an alarm. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The nights over which a new change is looked for. */
enum { LOOK_BACK = 40 };
/* The standard deviation between studies that is assumed until a history shows more. */
#define USUAL_STUDY_SPREAD 0.0025

struct night {
    double value; /* a log ratio */
    double error;
    bool marked;          /* something is known to have changed since the night before */
    bool trusted;         /* if it is marked, this night alone may establish a change */
    size_t processor;     /* from 0. Each has a level of its own, and a change moves them all */
    double systematic_sd; /* as in struct estimate; the nights of one link share it */
};

/* A run of nights without a change. */
struct level {
    size_t start, end;       /* indexes of nights; @end is the first after it */
    size_t earliest, latest; /* the starts that fit nearly as well */
    double value; /* a log ratio; with several processors, the level before plus the step */
    double error;
    double systematic_sd; /* the largest of its nights' */
};

struct levels {
    struct level *items; /* oldest first; at least one if there is a night */
    size_t count;
    double spread; /* the sd between nights, beyond their own errors */
    double df;
};

/* Splits the @count @nights into levels. A change is a log ratio of at least @min_step. Noise
 * yields a change near the end with about the chance @alpha. */
struct levels changes_find(const struct night *nights, size_t count, double alpha, double min_step);
void levels_release(struct levels *levels);
