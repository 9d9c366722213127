/* What the commands that measure have in common: their options, and how they end. */
#pragma once

#include "harness/cli/command_line.h"
#include "harness/cli/terminal.h"
#include "harness/session/session.h"

/* The options as they were typed. Zero means not given. */
struct measuring {
    const char *output;
    uint64_t pairs;
    double precision_pct;
    double time_limit_s;
    double margin_pct;
    const char *schedule;
    const char *layouts;
    const char *cpus;
    const char *lanes;
    const char *seed;
    struct strlist events;
    bool strict_counters;
    bool resume;
    /* `run` and `measure` only: */
    struct strlist variants;
    struct strlist only;
    bool dry_run;
    uint64_t extend;
    const char *into;
    const char *shard;
    const char *flag_set;
    const char *root;
    const char *compiler;
    double total_time_s;
    const char *precision_of;
    bool until_decided;
    const char *policy;
    const char *ref;
    bool recheck;
    const struct study *night; /* that is rechecked; no option sets it */
    /* `measure` only, beside @timeout_s: */
    struct strlist rebuild;
    bool network;
    bool derived; /* its one suite goes into the study */
    /* `replicate` only, beside @only: */
    bool yes;
    /* `compare` only: */
    double timeout_s;
    bool check_output;
    const char *metric;
};

extern const struct option measuring_options[];
/* Those that choose what is built. */
extern const struct option measuring_build_options[];

/* A new plan: the options, and defaults for the rest. */
bool measuring_plan(struct plan *plan, const struct measuring *options, struct error *err);
/* A new plan: the options, and what @original has for the rest, but for its seed and whatever
 * belongs to its machine. */
bool measuring_plan_like(struct plan *plan, const struct plan *original,
                         const struct measuring *options, struct error *err);
/* Opens the study to resume. Options may repeat its plan, but not contradict it. */
bool measuring_resume(struct session *session, const struct measuring *options, struct error *err);
/* Ends the runner, prints the result or (unless @ok) the error, and returns the exit status. */
int measuring_finish(struct session *session, bool ok, const struct error *err);
/* The same, but the runner stays. */
int measuring_conclude(struct session *session, bool ok, const struct error *err);
void measuring_release(struct measuring *options);
