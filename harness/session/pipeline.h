/* Leads a suite's targets through a study: it has their origin fetch and build them all, and then
 * hands the sides of one target at a time to a step. No build can thus disturb a measurement. */
#pragma once

#include "harness/session/session.h"

/* What is done with each target: measuring it, or profiling it. */
struct target_step {
    /* Whether anything is left to do for @target. If not, it is not even built. */
    bool (*is_due)(void *context, const struct target_record *target);
    /* A failure with a note ends only this target. */
    bool (*visit)(void *context, struct target_record *target, struct sides *sides,
                  struct error *err);
    void *context;
};

struct pipeline {
    struct session *session;
    struct supply supply;
    const struct target_step *step;
    bool store_failed; /* a target's failure could not be stored, for this reason: */
    struct error store_failure;
};

/* Sets up @pipeline, which borrows @session and @suite, and checks that this machine can supply the
 * sides. It fetches and builds nothing. A new @plan gets the facts of its sides from @origin. A
 * stored plan keeps its own origin, and this fails if @suite now gives other facts. It also fails
 * if a secret that the suite needs is missing. */
bool pipeline_init(struct pipeline *pipeline, struct session *session, const struct suite *suite,
                   struct plan *plan, enum origin_kind origin, struct error *err);
/* A target that fails is recorded as failed, and the others go on. This fails only if the whole
 * study must end, as after an interrupt or when the study cannot be written. */
bool pipeline_run(struct pipeline *pipeline, const struct target_step *step, struct error *err);
void pipeline_release(struct pipeline *pipeline);
