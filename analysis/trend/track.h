/* Sorts the results of many nights into tracks, each the history of one quantity, and splits each
 * track into levels at its change points. */
#pragma once

#include "analysis/stats/changes.h"
#include "analysis/trend/summary.h"

/* One night's result on a track. */
struct point {
    size_t night; /* its index among the nights */
    const struct summary_target *target;
    const struct summary_result *result;
    double value, error; /* the result's, or what its rechecks make of them */
    size_t rechecks;     /* how often it was measured again, because it was high */
    bool confirmed;      /* a recheck agrees */
    size_t member;       /* in a fleet: the index of its model of machine */
};

/* The history of one workload, or of one target's mean, in one comparison on one model of machine.
 * A fleet is a track that joins the models: it has the points of each model that has more than one
 * point. It has nothing to do with the weighted fleet of a policy. */
struct track {
    char *label;          /* "target/workload", or "target geomean" */
    bool is_usual;        /* it compares plain frame pointers with none */
    struct point *points; /* the nights with a figure */
    size_t count;
    struct point last;    /* the latest night's, even if that has no figure */
    size_t failing_since; /* if the latest night failed: the first of that run of failures */
    bool has_worked;      /* some night came before those failures */
    struct levels levels; /* over @points */
    double budget_pct;
    size_t fleet; /* the index of the fleet that it is part of */
    const struct track
        *next;      /* from a fleet, this leads through all its tracks, and then is NULL */
    size_t members; /* for a fleet with points, the number of its models; otherwise 0 */
};

/* It points into the nights. */
struct tracks {
    struct track *items;
    size_t count;
    struct track *fleets; /* those of a single model have no points */
    size_t fleet_count;
    struct strlist models;
    double alpha; /* each track's share of the chance of a false alarm */
};

/* @nights must be oldest first. */
struct tracks tracks_of(const struct summary *nights, size_t count, const struct policy *policy);
void tracks_release(struct tracks *tracks);

/* The overhead during level number @level, with its 95% interval. */
struct interval track_level(const struct track *track, size_t level);
/* That overhead, with an interval that errs with the chance @alpha. */
struct interval track_level_at(const struct track *track, size_t level, double alpha);
/* The night on which @level began. */
size_t track_level_night(const struct track *track, size_t level);
/* Whether @trait at point number @place differs both from the previous point and from the previous
 * point on the same model of machine. Only in a fleet can those be two different points. False for
 * a model's first point. */
bool track_has_changed(const struct track *track, size_t place, enum trait trait);

/* How @trait is described on the night of @point. */
const char *point_trait(const struct point *point, enum trait trait);
/* NO_INTERVAL without a figure. */
struct interval point_interval(const struct point *point);
