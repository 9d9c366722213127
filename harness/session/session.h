/* One study being made: what every step of a run shares. */
#pragma once

#include "analysis/study/store.h"
#include "harness/files/cache.h"
#include "harness/session/platform.h"
#include "harness/suite/suite.h"

struct session {
    struct study study;
    struct store store;
    struct cache cache;
    struct platform *platform;       /* borrowed */
    const struct observer *observer; /* borrowed; may be NULL */
    double begun_s;                  /* by session_now() */
    double share_s;                  /* of the total time, for each workload now being measured */
    bool unhurried;                  /* the total time does not bind: extending, or profiling */
    bool refused;                    /* the error is in what the user asked for */
};

struct session session_for(struct platform *platform, const struct observer *observer);

/* Starts a study of @suite by @plan, which it takes over, in @dir (NULL: in memory only).
 * Unless NULL, @derived is the file of a suite that fpab wrote, which the study keeps. */
bool session_create(struct session *session, struct plan *plan, const struct suite *suite,
                    const char *dir, const char *derived, struct error *err);
/* Covers what decides the work that a run does, but not the limits on it, nor passwords. */
bool session_hash_definition(char **hex, const struct workload *workload,
                             const struct target *target, struct error *err);
/* Fills the zeroed @record of a workload that has not run yet. */
bool session_describe_workload(struct workload_record *record, const struct workload *workload,
                               const struct target *target, size_t sides, struct error *err);
/* Stores the recipe of target number @index, if it has one, and notes the hash of its build. */
bool session_store_recipe(struct session *session, const struct suite *suite, size_t index,
                          struct error *err);
/* The clock of time limits. */
double session_now(const struct session *session);
/* What is left of the plan's total time; infinite without one. */
double session_time_left(const struct session *session);

/* A borrowed copy of the plan, whose time limit allows for the total time. */
struct plan session_plan(const struct session *session);
bool session_store_target(const struct session *session, const struct target_record *target,
                          struct error *err);
/* Records why @target cannot go on, and takes @failure over. Fails only if that cannot be stored.
 */
bool session_fail_target(struct session *session, struct target_record *target,
                         struct note *failure, struct error *err);
/* @text without secrets and this user's paths, to be stored but never executed. */
char *session_redact(const struct session *session, const char *text);
/* The same for the details of @note, which may be NULL, in place. Returns it. */
struct note *session_redact_note(const struct session *session, struct note *note);
void session_release(struct session *session);

/* Sets the error, and notes that it is a refusal. */
#define session_refuse(session, err, ...) ((session)->refused = true, error_set((err), __VA_ARGS__))
