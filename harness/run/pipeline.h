/* A suite's targets, taken from their sources to what is done with their builds. All are built
 * before any is visited, so that no build disturbs a measurement. */
#pragma once

#include "harness/builder/packages.h"
#include "harness/builder/stack.h"
#include "harness/run/session.h"

/* What is done with each target: measuring it, or profiling it. */
struct errand {
    bool (*is_due)(void *context, const struct target_record *target);
    /* Works on target number @index, whose sides are built. */
    bool (*visit)(void *context, const struct target *target, size_t index,
                  const struct side *sides, struct error *err);
    void *context;
};

struct pipeline {
    struct session *session;
    struct stacks stacks;
    const struct errand *errand;
};

/* Checks the variants, compilers, local sources and needed packages. Changes nothing. */
bool pipeline_init(struct pipeline *pipeline, struct session *session, const struct suite *suite,
                   const struct plan *plan, struct error *err);
/* A target that fails is recorded as such, and the others go on. */
bool pipeline_run(struct pipeline *pipeline, const struct errand *errand, struct error *err);
void pipeline_release(struct pipeline *pipeline);

/* Whether target number @index has neither failed nor been finished. */
bool pipeline_is_due(const struct pipeline *pipeline, size_t index);
