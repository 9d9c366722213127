#include "analysis/findings/unwinder_figures.h"

#include <math.h>

#include "analysis/findings/benefit.h"

static double rebuilt_bytes(const struct workload_record *workload, size_t side, size_t kind)
{
    if (side >= workload->side_count)
        return NAN;
    const struct side_record *record = &workload->sides[side];
    double bytes[UNWINDER_KINDS] = {0};
    for (size_t i = 0; i < record->object_count; i++) {
        const struct census *census = &record->objects[i].census;
        bytes[UNWINDER_FRAMES] += (double)census->code_bytes;
        bytes[UNWINDER_SFRAME] += (double)census->sframe_bytes;
        bytes[UNWINDER_DWARF] += (double)census->eh_frame_bytes;
    }
    /* Or the study is of a release that did not record the tables. */
    return kind == UNWINDER_FRAMES || bytes[UNWINDER_DWARF] > 0 ? bytes[kind] : NAN;
}

/* Known only against a baseline that differs in nothing else that changes code. */
static double added_code(const struct workload_record *workload, const struct plan *plan,
                         size_t side)
{
    struct side_facts baseline = plan->sides[0], own = plan->sides[side];
    baseline.sframe = own.sframe = false;
    if (own.frames == FRAMES_OFF)
        return 0;
    if (baseline.frames != FRAMES_OFF || !side_facts_same_extras(&baseline, &own))
        return NAN;
    return rebuilt_bytes(workload, side, UNWINDER_FRAMES) -
           rebuilt_bytes(workload, 0, UNWINDER_FRAMES);
}

struct unwinder_figures unwinder_figures_of(const struct workload_record *workload,
                                            const struct plan *plan, size_t side, size_t kind)
{
    const struct unwound *by = &workload->profile->sides[side].by[kind];
    struct unwinder_figures figures = {benefit_share(&by->stacks, STACK_EXACT, STACK_SKIPPED),
                                       benefit_share(&by->stacks, STACK_EXACT, STACK_EXACT),
                                       NAN,
                                       NAN,
                                       NAN,
                                       NAN};
    if (kind == UNWINDER_FRAMES) {
        figures.disk_bytes = figures.mapped_bytes = added_code(workload, plan, side);
        figures.heap_bytes = 0;
    } else if (by->walks) {
        figures.unwind_us = by->table_bytes ? 1e6 * by->walk_s / (double)by->walks : NAN;
        figures.disk_bytes = rebuilt_bytes(workload, side, kind);
        figures.mapped_bytes = (double)by->table_bytes;
        figures.heap_bytes = (double)by->heap_bytes;
    }
    return figures;
}
