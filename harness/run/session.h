/* One study being made: what every step of a run shares. */
#pragma once

#include "analysis/study/store.h"
#include "harness/build/cache.h"
#include "harness/measure/cpus.h"
#include "harness/measure/runner.h"
#include "harness/suite/suite.h"
#include "harness/system/clock.h"

struct session {
    struct study study;
    struct store store;
    struct cache cache;
    struct runner *runner;           /* borrowed */
    const struct observer *observer; /* borrowed; may be NULL */
    double begun_s;                  /* by clock_seconds() */
    double share_s;                  /* of the total time, for each workload now being measured */
    bool unhurried;                  /* the total time does not bind: extending, or profiling */
    bool refused;                    /* the error is in what the user asked for */
};

#define SESSION_INIT(runner_, observer_)                                                           \
    {                                                                                              \
        .store = STORE_INIT, .cache = CACHE_INIT, .begun_s = clock_seconds(), .runner = (runner_), \
        .observer = (observer_)                                                                    \
    }

/* Starts a study of @suite by @plan, which it takes over, in @dir (NULL: in memory only). */
bool session_create(struct session *session, struct plan *plan, const struct suite *suite,
                    const char *dir, struct error *err);
/* Opens the study in @dir to go on with it, unless the machine has changed. */
bool session_resume(struct session *session, const char *dir, struct error *err);
/* Both check that the study in @dir was made here, and from this. */
bool session_same_machine(const struct session *session, const char *dir, struct error *err);
bool session_same_suite(const struct session *session, const struct suite *suite, const char *dir,
                        struct error *err);
/* The cache remembers where a study's suites are, since the study must not tell. */
void session_note_suites(const struct session *session, const struct strlist *paths);
void session_recall_suites(const struct session *session, struct strlist *paths);
/* Checks, before anything is built, that this machine can do what @plan and @suite ask. */
bool session_check(const struct plan *plan, const struct suite *suite, struct error *err);
/* Checks that @suite is the one that the study was made from, and puts what failed, or has no
 * samples yet, back in line. Stores nothing. */
bool session_match(struct session *session, const struct suite *suite, struct error *err);
/* Puts the finished targets that match @only back in line, until they have @factor times the pairs
 * with which they first stopped. */
bool session_extend(struct session *session, const struct strlist *only, uint64_t factor,
                    struct error *err);
/* Sets *@metric if @workload fixes its primary metric, and otherwise leaves it. */
bool session_primary_for(char **metric, const struct workload *workload, struct error *err);
/* How many CPUs @workload runs on. A server's client takes one more. */
size_t session_cpus_for(const struct plan *plan, const struct workload *workload);
/* Takes the CPUs that @target's workloads need, waiting for other runs if it must. */
bool session_claim(const struct session *session, struct claim *claim, const struct target *target,
                   struct error *err);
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
