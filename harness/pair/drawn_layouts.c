#include "harness/pair/drawn_layouts.h"

#include <stdlib.h>

#include "analysis/base/rng.h"
#include "harness/process/phase_clock.h"

bool drawn_layouts_need_linker(const struct drawn_layouts *layouts)
{
    const struct layout_ops *ops = layouts->sides->origin->layouts;
    return ops && ops->needs_linker(layouts->sides);
}

bool drawn_layouts_provide(struct drawn_layouts *layouts, struct layout_batch batch,
                           struct error *err)
{
    const struct session *session = layouts->session;
    const struct layout_ops *ops = layouts->sides->origin->layouts;
    struct layout_batch held = layouts->batch;
    if (batch.first == DEFAULT_LAYOUT
            ? held.first == DEFAULT_LAYOUT
            : batch.first >= held.first && batch.first + batch.count <= held.first + held.count)
        return true;
    PHASE_SCOPE(session->observer, PHASE_LAYOUTS);
    if (batch.first == DEFAULT_LAYOUT) {
        layouts->batch = (struct layout_batch){DEFAULT_LAYOUT, 0};
        return ops->restore(layouts->sides, err);
    }
    double start = session_now(session);
    AUTO_FREE uint64_t *seeds = xcalloc(batch.count, sizeof(*seeds));
    for (uint32_t i = 0; i < batch.count; i++)
        seeds[i] = rng_derive(session->study.plan.seed, layouts->target->name, batch.first + i);
    bool ok = ops->draw(layouts->sides, seeds, batch.count, layouts->cpus, err);
    layouts->batch = (struct layout_batch){batch.first, ok ? batch.count : 0};
    layouts->layout_s = (session_now(session) - start) / batch.count;
    return ok;
}
