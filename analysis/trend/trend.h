/* Each workload's overhead over many nights, and the events in it, such as a regression.
 * docs/nightly.md gives the rules. */
#pragma once

#include <time.h>

#include "analysis/trend/track.h"

enum event_kind {
    EVENT_REGRESSION,
    EVENT_OVER_BUDGET,
    EVENT_IMPROVEMENT,
    EVENT_FRAMES_LOST, /* the package no longer gets frame pointers */
    EVENT_FAILING,
    EVENT_VANISHED, /* the latest nights lack the workload */
    /* Only for gaps: */
    EVENT_UNFINISHED,
    EVENT_STALE,     /* the newest night is too old */
    EVENT_UNFETCHED, /* the newest source could not be fetched */
    EVENT_DOUBTED,   /* a caveat says that the figure may hide a cost */
};
/* A rise in cost is new, unless the policy acknowledges it or a later level has undone it. All
 * other events are only noted, as is a rise in a workload that is no longer measured. */
enum event_status { EVENT_NEW, EVENT_ACKNOWLEDGED, EVENT_UNDONE, EVENT_NOTED };

extern const char *const event_kind_names[];
extern const char *const event_status_names[];

struct trend_event {
    enum event_kind kind;
    enum event_status status;  /* only a new one fails the gate */
    const struct track *track; /* NULL for EVENT_STALE */
    size_t night;              /* the index of the night on which it began */
    size_t level;       /* for the first three kinds: the level of @track that starts there */
    const char *reason; /* why the policy acknowledges it, or NULL */
    bool partly_undone; /* the latest level lies between its own and the one before */
    char *command;      /* the command line that finds the commit behind it, or NULL */
};

/* It points into the nights and the policy. */
struct trend {
    const struct summary *nights;
    size_t night_count;
    struct tracks tracks;
    struct trend_event *events; /* new ones first, then the latest first */
    size_t event_count;
    size_t alarms; /* how many of the events are new */
    /* What keeps the nights from showing a regression, such as a failing workload, unless the
     * policy acknowledges it. These fail the strict gate. trend_find_gaps() sets this and all
     * below. */
    struct trend_event *gaps;
    size_t gap_count;
    size_t unfetched;        /* how many gaps are EVENT_UNFETCHED, which fail a plain gate too */
    double age_s, max_age_s; /* the age of the newest night, and the policy's limit */
};

/* @nights must be oldest first. */
struct trend trend_of(const struct summary *nights, size_t count, const struct policy *policy);
/* Whether @track has its last figure on that @night, and it is high enough to measure again. */
bool trend_suspects(const struct trend *trend, const struct track *track, size_t night,
                    const struct policy *policy);
void trend_release(struct trend *trend);

/* Sets the gaps of @trend, as they are at the time @now. */
void trend_find_gaps(struct trend *trend, const struct policy *policy, time_t now);

/* May replace the @suites, as the study in @dir names them, with names that work from here. */
typedef void suite_finder(const char *dir, struct strlist *suites);

/* Gives a bisect command to each new event across which a git source moved. It reads the studies
 * before and after, since a summary holds neither plans nor whole commits. */
void trend_add_bisect_commands(struct trend *trend, suite_finder *find_suites);
