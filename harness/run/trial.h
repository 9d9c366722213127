/* One workload on all its sides, from its set-up to its last round.
 *
 * These functions fail only when the whole run must end: an interrupt, a dead runner, a study
 * that cannot be written. When the workload itself fails they succeed, and it is no longer live. */
#pragma once

#include "harness/builder/stack.h"
#include "harness/exec/endpoint.h"
#include "harness/exec/passes.h"
#include "harness/layout/inputs.h"
#include "harness/run/session.h"

struct trial {
    struct session *session;
    const struct target *target;
    const struct workload *workload;
    struct workload_record *record;
    const struct side *sides;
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
    bool left_group;
    double round_s; /* what one round takes */
};

/* How to run one round. */
struct round_spec {
    enum job_mode mode;
    uint64_t turn_us;
    const char *stream; /* names the random draws, with @number */
    uint64_t number;
    /* For a round that is no sample: */
    const struct job_hooks *job_hooks;
    const struct launch *launches; /* by side, in place of the trial's */
    double timeout_s;
};

/* The trial of workload number @workload of target number @index. */
struct trial trial_for(struct session *session, const struct target *target, size_t index,
                       size_t workload, const struct side *sides);

/* Runs the set-up and prepares the commands. */
bool trial_prepare(struct trial *trial, const cpu_set_t *claimed, struct error *err);
/* What is measured on @side. */
const char *trial_command(const struct trial *trial, size_t side);
/* Whether it still has rounds to run. */
bool trial_is_live(const struct trial *trial);
/* Runs every side once. The outcomes come back by side; @order tells how they ran. */
bool trial_run(struct trial *trial, const struct round_spec *spec, struct reply *reply,
               uint8_t *order, struct error *err);
/* Ends the trial if a side failed, or if the outputs differ and must not. Returns whether it
 * is still live, and then @reply holds what the workload reported itself too. */
bool trial_accept(struct trial *trial, struct reply *reply, const char *when);
/* Measures one more round on @layout, and stores it. */
bool trial_measure(struct trial *trial, uint32_t layout, struct error *err);
void trial_fail(struct trial *trial, const char *format, ...) PRINTF_LIKE(2, 3);
void trial_invalidate(struct trial *trial, const char *reason);
void trial_release(struct trial *trial);

/* Runs each side traced, which also warms it up, then judges the proof and sets up what varies
 * between rounds: layouts and inputs. */
bool trial_prove(struct trial *trial, struct error *err);
/* Fixes the schedule and the primary metric, before any sample is taken. */
bool trial_choose_schedule(struct trial *trial, struct error *err);
