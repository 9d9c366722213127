/* The options that the measuring commands share, and how they become a study's plan. */
#pragma once

#include "harness/cli/command.h"
#include "harness/session/session.h"

#define ONLY_HELP "only what matches, as TARGET, WORKLOAD or TARGET/WORKLOAD"

/* The options as they were typed; zero means not given. It owns nothing, so it may be copied. A
 * command with further options makes this the first member of its settings, so that the offsets in
 * the shared tables still hold. */
struct study_options {
    const char *output;
    /* Set by measuring_options: */
    uint64_t pairs;
    double precision_pct, time_limit_s, margin_pct;
    const char *schedule, *layouts, *cpus, *lanes, *seed;
    struct strlist events;
    bool strict_counters, resume;
    /* Set by build_options: */
    struct strlist variants;
    const char *flag_set, *root, *compiler;
    /* Set by run_options: */
    const char *into, *precision_of, *policy, *shard, *ref;
    bool recheck, until_decided, dry_run;
    double total_time_s;
    struct strlist only;
    uint64_t extend;
    /* Set by no option: */
    const struct study *rechecked; /* the earlier study that --recheck measures again, or NULL */
    bool keeps_suite; /* `fpab measure` wrote the one suite, and the study gets a copy */
};

/* The tables of options for how to measure, for what to build, and for a whole run of suites. */
extern const struct option measuring_options[], build_options[], run_options[];

/* Makes a new @plan from the @options and the defaults. Fails on a bad value, or on options that
 * exclude each other. The caller releases @plan even then. */
bool study_options_plan(struct plan *plan, const struct study_options *options, struct error *err);
/* Makes a new @plan for a replicate. What the @options leave open is taken from @original, except
 * for its seed and whatever belongs to its machine. */
bool study_options_plan_like(struct plan *plan, const struct plan *original,
                             const struct study_options *options, struct error *err);
/* Opens the stored study that -o names in @session, to add to it. Fails if an option contradicts
 * the stored plan. */
bool study_options_resume(struct session *session, const struct study_options *options,
                          struct error *err);
