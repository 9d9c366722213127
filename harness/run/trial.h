/* One workload on all its sides, from its set-up to its last round.
 *
 * These functions fail only when the whole run must end: an interrupt, a dead runner, a study
 * that cannot be written. When the workload itself fails they succeed, and it is no longer live. */
#pragma once

#include <sched.h>

#include "harness/exec/endpoint.h"
#include "harness/exec/passes.h"
#include "harness/layout/inputs.h"
#include "harness/run/session.h"
#include "harness/system/footprint.h"

/* What the trace showed, beside what the study stores. */
struct traced {
    bool left_group;
    bool kills;
    bool ended_by_timer; /* on every side */
    uint64_t clock_reads;
    double cpu_s[MAX_SIDES];
};

struct trial {
    struct session *session;
    struct target_record *target;
    const struct workload *workload;
    struct workload_record *record;
    struct sides *sides;
    size_t side_count;
    char *label; /* "target/workload" */
    char *cpus;
    struct launch launches[MAX_SIDES];
    /* For a server: its client and readiness check, which are the baseline's for every side. */
    struct launch clients[2];
    size_t client_count;
    char *client_cpus;
    struct endpoint endpoint;
    struct passes passes;
    struct inputs inputs;
    struct timespec setup_start, setup_end; /* by the clock of files */
    struct traced traced;
    struct footprint outside; /* what it reads beyond its workspace, as its last run left it */
    bool forks;               /* so its runs are watched */
    bool has_threads;
    double grace_s;
    double busy_s, contended_s; /* over its runs so far */
    double round_s;             /* what one round takes */
};

/* How to run one round. */
struct round_spec {
    enum job_mode mode;
    uint64_t turn_us, pause_us;
    const char *stream; /* names the random draws, with @number */
    uint64_t number;
    /* For a round that is no sample: */
    const struct job_hooks *hooks;
    const struct launch *launches; /* by side, in place of the trial's */
    double timeout_s;
    bool watched; /* even if it does not fork */
    bool hurried;
};

/* The trial of workload number @workload of @target. */
struct trial trial_for(struct session *session, struct target_record *target, struct sides *sides,
                       size_t workload);

/* Runs the set-up and prepares the commands. */
bool trial_prepare(struct trial *trial, const cpu_set_t *claimed, struct error *err);
/* The name under which a study stores the file that @side has at @path, and whether it is its own.
 */
char *trial_name_file(const struct trial *trial, size_t side, const char *path, bool *own);
/* Whether it still has rounds to run. */
bool trial_is_live(const struct trial *trial);
/* Runs every side once. The outcomes come back by side; @order tells how they ran. */
bool trial_run(struct trial *trial, const struct round_spec *spec, struct reply *reply,
               uint8_t *order, struct error *err);
/* Ends the trial if a side failed, or if the outputs differ and must not. Returns whether it
 * is still live, and then @reply holds what the workload reported itself too. Unless NULL, @when
 * names a detail that a failure gets, with its @value. */
bool trial_accept(struct trial *trial, struct reply *reply, const char *when, const char *value);
/* Measures round @number on @layout, and stores it. It is the next one, or one that was lost. */
bool trial_measure(struct trial *trial, size_t number, uint32_t layout, struct error *err);
/* Stores the warning, which it takes over, and tells the user the first time. */
void trial_warn(struct trial *trial, struct note *warning);
/* Takes @failure over. */
void trial_fail(struct trial *trial, struct note *failure);
/* Ends it if what it has recorded makes the comparison invalid, since no sample could then count.
 */
void trial_end_if_invalid(struct trial *trial);
void trial_release(struct trial *trial);

/* Runs each side traced, which also warms it up, stores what it mapped, and sets up what varies
 * between rounds: layouts and inputs. */
bool trial_trace(struct trial *trial, struct error *err);
/* Runs the sides sampled, where their origin can tell who made their code. */
bool trial_sample_time(struct trial *trial, struct error *err);
/* Fixes the schedule and the primary metric, before any sample is taken. */
bool trial_choose_schedule(struct trial *trial, struct error *err);

/* Once the schedule is fixed: finds out whether it works by the clock. */
bool trial_check_clock(struct trial *trial, struct error *err);

/* Parts of trial_run() and trial_accept(). The second returns a crash that not all sides had. */
void trial_note_oddities(struct trial *trial, const struct round_spec *spec,
                         const struct reply *reply);
const struct note *trial_review_crashes(struct trial *trial, const struct reply *reply,
                                        size_t side);
