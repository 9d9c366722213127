/* Each workload's overhead over many studies, and what has happened to it. */
#pragma once

#include "analysis/trend/track.h"

enum event_kind {
    EVENT_REGRESSION,
    EVENT_OVER_BUDGET,
    EVENT_IMPROVEMENT,
    EVENT_FRAMES_LOST,
    EVENT_FAILING,
    EVENT_VANISHED,
    /* Only of lapses: */
    EVENT_UNFINISHED,
    EVENT_STALE,
    EVENT_UNFETCHED,
    EVENT_DOUBTED,
};
enum event_status { EVENT_NEW, EVENT_ACKNOWLEDGED, EVENT_UNDONE, EVENT_NOTED };

extern const char *const event_kind_names[];
extern const char *const event_status_names[];

struct trend_event {
    enum event_kind kind;
    enum event_status status;  /* only a new one fails the gate */
    const struct track *track; /* NULL for EVENT_STALE */
    size_t night;
    size_t level;       /* for the first three kinds: the one that starts there */
    const char *reason; /* of its acknowledgement */
    bool partly_undone; /* the latest level lies between its own and the one before */
    char *command;      /* that finds the commit behind it; set by leads_find(), or NULL */
};

/* It points into the nights and the policy. */
struct trend {
    const struct summary *nights;
    size_t night_count;
    struct tracks tracks;
    struct trend_event *events; /* new ones first, then the latest first */
    size_t event_count;
    size_t alarms;
    /* What keeps the nights from showing a regression, and is not acknowledged. Set by
     * lapses_find(). */
    struct trend_event *lapses;
    size_t lapse_count;
    size_t unfetched;        /* those of them on which even a plain gate fails */
    double age_s, max_age_s; /* of the newest night */
};

/* @nights are in the order of time. */
struct trend trend_of(const struct summary *nights, size_t count, const struct policy *policy);
/* Why what has happened to @track since that @night is to raise no alarm, or NULL. */
const char *trend_acknowledges(const struct trend *trend, const struct track *track, size_t night,
                               const struct policy *policy);
/* Whether the figure of @track on that @night, its last, is high enough to measure again. */
bool trend_suspects(const struct trend *trend, const struct track *track, size_t night,
                    const struct policy *policy);
void trend_release(struct trend *trend);
