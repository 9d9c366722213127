/* Watches the first run of a surveyed command, to stop one that will never end long before its time
 * limit. It goes only by a run that has been idle for some seconds and is not asleep. A run that is
 * at work may still be endless, and only gets a note. */
#pragma once

#include "harness/survey/survey.h"

enum endless_kind {
    ENDLESS_UNKNOWN,
    ENDLESS_LISTENS,       /* the command waits for clients */
    ENDLESS_WAITS,         /* the command waits, and nothing is left that could wake it */
    ENDLESS_NEVER_LISTENS, /* the server is idle, and is not where its client would look */
    ENDLESS_CLIENT_WAITS,  /* the server and its client wait for each other */
};

struct endless {
    /* Set by the caller, and borrowed: */
    const struct survey *survey;
    const struct strlist *env; /* of the run */
    const struct observer *observer;
    pid_t runner;

    /* Private: */
    struct job_hooks hooks;
    const struct job_hooks *inner;
    pid_t first;
    double started_s, looked_s, idle_since_s;
    double changed_s;         /* when a process last came or went */
    double cpu_s;             /* of all processes, at @idle_since_s */
    uint64_t pid_sum;         /* which that changes */
    struct strlist addresses; /* where the run's processes were last seen to listen */
    bool was_ready, told;
    enum endless_kind kind;
};

/* Returns hooks for one job, which call the @inner ones too. They point into @endless. */
const struct job_hooks *endless_watch(struct endless *endless, const struct job_hooks *inner);
/* Fails, with the command line to use instead, if the watch stopped the run, or if its @outcome is
 * that of a daemon which went into the background. */
bool endless_check(const struct endless *endless, const struct outcome *outcome, struct error *err);
void endless_release(struct endless *endless);
