/* Takes a suite's targets from their origin to what is done with their sides. All are built before
 * any is visited, so that no build disturbs a measurement. */
#pragma once

#include "harness/session/session.h"

/* What is done with each target: measuring it, or profiling it. */
struct target_step {
    bool (*is_due)(void *context, const struct target_record *target);
    bool (*visit)(void *context, struct target_record *target, struct sides *sides,
                  struct error *err);
    void *context;
};

struct pipeline {
    struct session *session;
    struct builder builder;
    const struct target_step *step;
    bool store_failed;
    struct error store_failure;
};

/* Checks that the sides can be had, and changes nothing outside @plan. A new plan gets the facts of
 * its sides, which are of the @origin; a stored one must have those that the suite gives now. */
bool pipeline_init(struct pipeline *pipeline, struct session *session, const struct suite *suite,
                   struct plan *plan, enum origin_kind origin, struct error *err);
/* A target that fails is recorded as such, and the others go on. */
bool pipeline_run(struct pipeline *pipeline, const struct target_step *step, struct error *err);
void pipeline_release(struct pipeline *pipeline);
