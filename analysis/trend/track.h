/* The results of many studies, sorted into series with their levels. */
#pragma once

#include "analysis/stats/changes.h"
#include "analysis/stats/estimate.h"
#include "analysis/study/policy.h"
#include "analysis/trend/summary.h"

struct point {
    size_t night;
    const struct summary_target *target;
    const struct summary_result *result;
    double value, error; /* the result's, or what its rechecks make of them */
    size_t rechecks;
    bool confirmed; /* a recheck agrees */
    size_t member;  /* in a fleet: the number of its processor */
};

/* One workload, or one target's mean, in one comparison on one model of machine. A fleet is the
 * same on all models, and has the points of those with more than one. */
struct track {
    char *label;          /* "target/workload", or "target geomean" */
    bool is_usual;        /* it compares plain frame pointers with none */
    struct point *points; /* the nights with a figure */
    size_t count;
    struct point last;    /* of all nights */
    size_t failing_since; /* if that failed: the first night of the failures before it, */
    bool was_well;        /* and whether any night came before those */
    struct levels levels; /* over @points */
    double budget_pct;
    size_t fleet;   /* the number of that which it is part of */
    size_t members; /* of a fleet with points; otherwise 0 */
};

/* It points into the nights. */
struct tracks {
    struct track *items;
    size_t count;
    struct track *fleets; /* those of a single model have no points */
    size_t fleet_count;
    struct strlist models;
    double alpha; /* each one's share of the chance of a false alarm */
};

/* @nights are in the order of time. */
struct tracks tracks_of(const struct summary *nights, size_t count, const struct policy *policy);
void tracks_release(struct tracks *tracks);

struct interval track_level(const struct track *track, size_t level);
/* The same, erring with the chance @alpha. */
struct interval track_level_at(const struct track *track, size_t level, double alpha);
/* The night on which @level began. */
size_t track_level_night(const struct track *track, size_t level);
/* Whether @trait changed with point number @place. A fleet's machines always differ, so there it
 * must differ from the last on that processor too. */
bool track_has_changed(const struct track *track, size_t place, enum trait trait);

const char *point_trait(const struct point *point, enum trait trait);
/* NO_INTERVAL without a figure. */
struct interval point_interval(const struct point *point);
