/* A session is one study while it is being made: the study in memory, the folder that stores it,
 * the cache, and the clock of its time limits. Every step of measuring shares it. */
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
    double begun_s;                  /* when it began, by session_now() */
    double share_s;          /* what --total-time leaves for each workload now being measured */
    bool ignores_total_time; /* --total-time does not apply, as when extending or profiling */
    bool has_forecast;       /* the user has been told how long measuring will take */
    bool refused;            /* it failed because of what the user asked for, not while measuring */
};

struct session session_for(struct platform *platform, const struct observer *observer);

/* Starts a study of @suite by @plan, which it takes over, in @dir (NULL: in memory only).
 * Unless NULL, @derived is the file of a suite that fpab wrote, which the study keeps. */
bool session_create(struct session *session, struct plan *plan, const struct suite *suite,
                    const char *dir, const char *derived, struct error *err);
/* Hashes what defines the work of @workload: its `run`, `server`, `setup`, `stdin`, `env`, `metric`
 * and `cpus`, how its report is parsed, and the files that these name. Passwords and the other keys
 * do not count. Studies store this hash, so a new key may enter it only where that key is set. */
bool session_hash_definition(char **hex, const struct workload *workload,
                             const struct target *target, struct error *err);
/* Fills the zeroed @record of a workload that has not run yet. */
bool session_describe_workload(struct workload_record *record, const struct workload *workload,
                               const struct target *target, size_t sides, struct error *err);
/* Stores target number @index as a suite of its own, if it comes from a suite file, and records the
 * hash of its build script. */
bool session_store_recipe(struct session *session, const struct suite *suite, size_t index,
                          struct error *err);
/* Reads the clock of time limits, in seconds. */
double session_now(const struct session *session);
/* Returns the seconds that are left of the plan's total time, or infinity if it has none. */
double session_time_left(const struct session *session);

/* Returns a shallow copy of the plan, which must not be released. Under --total-time, the copy's
 * time limit is at most the session's @share_s. */
struct plan session_plan(const struct session *session);
bool session_store_target(const struct session *session, const struct target_record *target,
                          struct error *err);
/* Records why @target cannot go on, and takes @failure over. Fails only if that cannot be stored.
 */
bool session_fail_target(struct session *session, struct target_record *target,
                         struct note *failure, struct error *err);
/* Returns @text without secrets and this user's paths. It is fit to be stored, but not to be run.
 */
char *session_redact(const struct session *session, const char *text);
/* Redacts the details of @note in place, and returns it. @note may be NULL. */
struct note *session_redact_note(const struct session *session, struct note *note);
void session_release(struct session *session);

/* Fails as error_set() does, and marks the session as refused. */
#define session_refuse(session, err, ...) ((session)->refused = true, error_set((err), __VA_ARGS__))
