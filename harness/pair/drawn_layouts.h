/* The layouts that a target's sides can run just now: the default link, or one batch of drawn
 * layouts. A layout's number and the study's seed fix where its functions lie, so all workloads of
 * the target meet the same layouts. */
#pragma once

#include "analysis/stopping/stopping.h"
#include "harness/session/session.h"

/* It starts with its first four members, and with the default link in place. */
struct drawn_layouts {
    const struct session *session;
    const struct target_record *target;
    struct sides *sides;
    const cpu_set_t *cpus; /* on which the linker may work */
    struct layout_batch batch;
    double layout_s; /* what it took to make one layout of that batch */
};

/* Whether layouts take a real link, which is slow and must not run beside a pair. */
bool drawn_layouts_need_linker(const struct drawn_layouts *layouts);
/* Makes @batch the current one, unless the current one holds it. No pair may be running. A link
 * that fails gives a note. */
bool drawn_layouts_provide(struct drawn_layouts *layouts, struct layout_batch batch,
                           struct error *err);
