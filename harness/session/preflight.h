/* The CPUs and counters that a study needs, checked before it starts and claimed as it runs. */
#pragma once

#include "harness/host/claim.h"
#include "harness/session/pipeline.h"

/* Sets up the @pipeline for a @fresh plan, or with NULL for the study that @session has resumed,
 * and checks before anything is built that this machine can do what the plan and @suite ask. */
bool preflight_prepare(struct pipeline *pipeline, struct session *session,
                       const struct suite *suite, struct plan *fresh, enum origin_kind origin,
                       struct error *err);
/* The last of those checks alone. */
bool preflight_check(const struct platform *platform, const struct plan *plan,
                     const struct suite *suite, struct error *err);
/* Sets *@metric if @workload fixes its primary metric, and otherwise leaves it. */
bool preflight_primary(char **metric, const struct workload *workload, struct error *err);
/* How many CPUs @workload runs on in one lane. A server's client takes one more. */
size_t preflight_cpus(const struct plan *plan, const struct workload *workload);
/* Takes the CPUs that @target's workloads need in up to so many @lanes, waiting for other runs if
 * it must. Automatic lanes wait only for the first. */
bool preflight_claim(const struct session *session, struct claim *claim,
                     const struct target *target, size_t lanes, struct error *err);
