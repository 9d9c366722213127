/* One study being made: what every step of a run shares. */
#pragma once

#include "analysis/study/store.h"
#include "harness/exec/runner.h"
#include "harness/suite/suite.h"
#include "harness/system/cache.h"
#include "harness/system/interrupt.h"

struct session {
    struct study study;
    struct store store;
    struct cache cache;
    struct runner *runner;           /* borrowed */
    const struct observer *observer; /* borrowed; may be NULL */
    double begun_s;                  /* by interrupt_awake_seconds() */
    double share_s;                  /* of the total time, for each workload now being measured */
    bool unhurried;                  /* the total time does not bind: extending, or profiling */
    bool refused;                    /* the error is in what the user asked for */
};

#define SESSION_INIT(runner_, observer_)                                                           \
    {                                                                                              \
        .store = STORE_INIT, .cache = CACHE_INIT, .begun_s = interrupt_awake_seconds(),            \
        .runner = (runner_), .observer = (observer_)                                               \
    }

/* Starts a study of @suite by @plan, which it takes over, in @dir (NULL: in memory only). */
bool session_create(struct session *session, struct plan *plan, const struct suite *suite,
                    const char *dir, struct error *err);
/* Covers what decides the work that a run does, but not the limits on it. */
bool session_hash_definition(char **hex, const struct workload *workload,
                             const struct target *target, struct error *err);
/* Fills the zeroed @record of a workload that has not run yet. */
bool session_describe_workload(struct workload_record *record, const struct workload *workload,
                               const struct target *target, size_t sides, struct error *err);
/* What is left of the plan's total time; infinite without one. */
double session_time_left(const struct session *session);
#define OUT_OF_TIME                                                                                \
    "the total time ran out before its turn (raise --total-time, or go on with --resume)"
/* A borrowed copy of the plan, whose time limit allows for the total time. */
struct plan session_plan(const struct session *session);
/* Records why @target cannot go on. Fails only if that cannot be stored. */
bool session_fail_target(struct session *session, struct target_record *target, const char *message,
                         struct error *err);
/* @text without this user's paths, to be stored. */
char *session_redact(const struct session *session, const char *text);
void session_release(struct session *session);

/* Sets the error, and notes that it is a refusal. */
#define session_refuse(session, err, ...) ((session)->refused = true, error_set((err), __VA_ARGS__))
