/* Each workload's overhead over many studies, and what has happened to it. */
#pragma once

#include "analysis/stats/changes.h"
#include "analysis/stats/estimate.h"
#include "analysis/study/policy.h"
#include "analysis/trend/summary.h"

struct point {
    size_t night;
    const struct summary_target *target;
    const struct summary_result *result;
};

/* One workload, or one target's mean, in one comparison on one model of machine. */
struct track {
    char *label;                /* "target/workload", or "target geomean" */
    bool is_usual;              /* it compares plain frame pointers with none */
    size_t last_night_anywhere; /* of this work, on any model of machine */
    struct point *points;       /* the nights with a figure */
    size_t count;
    struct point first, last; /* of all nights */
    struct point last_good;   /* before @last; without a target if there is none */
    struct levels levels;     /* over @points */
    double budget_pct;
};

enum event_kind {
    EVENT_REGRESSION,
    EVENT_OVER_BUDGET,
    EVENT_IMPROVEMENT,
    EVENT_FRAMES_LOST,
    EVENT_FAILING,
    EVENT_VANISHED
};
enum event_status { EVENT_NEW, EVENT_ACKNOWLEDGED, EVENT_UNDONE, EVENT_NOTED };

extern const char *const event_kind_names[];
extern const char *const event_status_names[];

struct trend_event {
    enum event_kind kind;
    enum event_status status; /* only a new one fails the gate */
    const struct track *track;
    size_t night;
    size_t level;       /* for the first three kinds: the one that starts there */
    const char *reason; /* of its acknowledgement */
};

/* It points into the nights and the policy. */
struct trend {
    const struct summary *nights;
    size_t night_count;
    struct track *tracks;
    size_t track_count;
    struct strlist models;
    struct trend_event *events; /* new ones first, then the latest first */
    size_t event_count;
    size_t alarms;
};

/* @nights are in the order of time. */
struct trend trend_of(const struct summary *nights, size_t count, const struct policy *policy);
void trend_release(struct trend *trend);

const char *point_trait(const struct point *point, enum trait trait);
struct interval point_interval(const struct point *point);
struct interval track_level(const struct track *track, size_t level);
