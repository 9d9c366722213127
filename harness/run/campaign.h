/* A suite's targets, taken from their sources to their samples. All are built before any is
 * measured, so that no build disturbs a measurement. */
#pragma once

#include "harness/build/build.h"
#include "harness/run/session.h"

struct campaign {
    struct session *session;
    const struct suite *suite;
    const struct variant *variants[MAX_SIDES];
    struct toolchain *toolchains; /* one for each target, like @sources */
    struct fetched *sources;
};

/* Checks the variants, compilers and local sources. Changes nothing. */
bool campaign_init(struct campaign *campaign, struct session *session, const struct suite *suite,
                   const struct plan *plan, struct error *err);
/* A target that fails is recorded as such, and the others go on. */
bool campaign_run(struct campaign *campaign, struct error *err);
void campaign_release(struct campaign *campaign);
