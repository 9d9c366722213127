#include "analysis/findings/profile_findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"

/* The stacks of each pair whose class lies in [@first, @last]. */
static struct numbers count_stacks(const struct numbers *stacks, size_t first, size_t last)
{
    struct numbers counts = {0};
    for (size_t i = 0; i < stacks->count; i++)
        if (i % STACK_CLASSES >= first && i % STACK_CLASSES <= last)
            *numbers_slot(&counts, i / STACK_CLASSES) += stacks->items[i];
    return counts;
}

struct interval benefit_share(const struct numbers *stacks, size_t first, size_t last)
{
    AUTO(numbers) hits = count_stacks(stacks, first, last);
    AUTO(numbers) totals = count_stacks(stacks, 0, STACK_CLASSES);
    return share_of(&hits, &totals);
}

static int worst_first(const void *left, const void *right)
{
    const struct culprit *a = left, *b = right;
    if (a->breaks_pct != b->breaks_pct)
        return a->breaks_pct < b->breaks_pct ? 1 : -1;
    if (a->skips_pct != b->skips_pct)
        return a->skips_pct < b->skips_pct ? 1 : -1;
    return a->name && strcmp(a->name, b->name) != 0 ? strcmp(a->name, b->name)
                                                    : strcmp(a->object, b->object);
}

static void charge_object(struct culprit **objects, size_t *count, const struct culprit *culprit)
{
    size_t i = 0;
    while (i < *count && !text_equal((*objects)[i].object, culprit->object))
        i++;
    if (i == *count)
        ARRAY_PUSH(*objects, *count)->object = culprit->object;
    (*objects)[i].skips_pct += culprit->skips_pct;
    (*objects)[i].breaks_pct += culprit->breaks_pct;
}

static void charge(struct benefit *benefit, const struct profile_function *function,
                   const struct function_side *own)
{
    struct culprit culprit = {function->object, function->name, own->frame,
                              100 * (double)own->skips / benefit->stacks,
                              100 * (double)own->breaks / benefit->stacks};
    *ARRAY_PUSH(benefit->functions, benefit->function_count) = culprit;
    charge_object(&benefit->objects, &benefit->object_count, &culprit);
    *(function->rebuilt ? &benefit->own_breaks_pct : &benefit->other_breaks_pct) +=
        culprit.breaks_pct;
}

/* The objects of @benefit must be sorted already. */
static const char *find_worst_other(const struct benefit *benefit, const struct profile *profile)
{
    for (size_t i = 0; i < benefit->object_count && benefit->objects[i].breaks_pct > 0; i++)
        for (size_t j = 0; j < profile->function_count; j++)
            if (!profile->functions[j].rebuilt &&
                text_equal(profile->functions[j].object, benefit->objects[i].object))
                return benefit->objects[i].object;
    return NULL;
}

static struct benefit benefit_of(const struct profile *profile, size_t side)
{
    const struct profile_side *counts = &profile->sides[side];
    const struct numbers *stacks = &counts->by[UNWINDER_FRAMES].stacks;
    struct benefit benefit = {.stacks = numbers_sum(stacks),
                              .whole = benefit_share(stacks, STACK_EXACT, STACK_SKIPPED)};
    for (size_t i = 0; i < STACK_CLASSES; i++)
        benefit.classes[i] = benefit_share(stacks, i, i);
    for (size_t i = 0; i < UNWINDER_KINDS; i++)
        benefit.with_main_pct[i] = counts->by[i].tree.parents.count
                                       ? 100 * (double)counts->by[i].with_main / benefit.stacks
                                       : NAN;
    for (size_t i = 0; benefit.stacks > 0 && i < profile->function_count; i++) {
        const struct function_side *own = function_on(&profile->functions[i], side);
        if (own->skips || own->breaks)
            charge(&benefit, &profile->functions[i], own);
        if (own->stops)
            charge_object(
                &benefit.stops, &benefit.stop_count,
                &(struct culprit){profile->functions[i].object,
                                  .breaks_pct = 100 * (double)own->stops / benefit.stacks});
    }
    array_sort(benefit.stops, benefit.stop_count, sizeof(struct culprit), worst_first);
    array_sort(benefit.objects, benefit.object_count, sizeof(struct culprit), worst_first);
    array_sort(benefit.functions, benefit.function_count, sizeof(struct culprit), worst_first);
    benefit.worst_other = find_worst_other(&benefit, profile);
    return benefit;
}

static struct price benefit_price(const struct sampling_cost *cost)
{
    AUTO_FREE struct pair_ratio *pairs = xcalloc(cost->slowdowns.count, sizeof(*pairs));
    for (size_t i = 0; i < cost->slowdowns.count; i++)
        pairs[i] = (struct pair_ratio){cost->slowdowns.items[i], .unit = (uint32_t)i};
    AUTO(estimate) slowdown = estimate_pairs(pairs, cost->slowdowns.count);
    double samples = (double)cost->samples;
    bool copies = cost->stack_bytes > 0;
    return (struct price){
        (double)cost->bytes / samples, copies ? 1e6 * cost->unwind_s / samples : NAN,
        100 * (double)cost->lost / (samples + (double)cost->lost),
        copies ? 100 * (double)cost->truncated / samples : NAN, estimate_interval(&slowdown)};
}

/* The copy of the stack that serves 99% of the samples: infinite if the largest one tried is too
 * small, NaN without whole stacks. */
static double benefit_needed_bytes(const struct profile *profile)
{
    AUTO(numbers) needs = {0};
    for (size_t side = 0; side < profile->side_count; side++)
        for (size_t i = 0; i < profile->sides[side].needs.count; i++)
            *numbers_slot(&needs, i) += profile->sides[side].needs.items[i];
    const struct sampling_cost *largest = &profile->costs[profile->cost_count - 1];
    double wanted = 0.99 * (numbers_sum(&needs) + (double)largest->truncated), served = 0;
    for (size_t i = 0; i < needs.count; i++) {
        served += needs.items[i];
        if (served >= wanted)
            return fmin((double)(i + 1) * NEED_STEP, (double)largest->stack_bytes);
    }
    return largest->truncated ? INFINITY : NAN;
}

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

static struct unwinder_figures unwinder_figures_of(const struct workload_record *workload,
                                                   const struct plan *plan, size_t side,
                                                   size_t kind)
{
    const struct unwound *by = &workload->profile->sides[side].by[kind];
    struct unwinder_figures figures = {
        .unwind_us = NAN, .disk_bytes = NAN, .mapped_bytes = NAN, .heap_bytes = NAN};
    figures.whole = benefit_share(&by->stacks, STACK_EXACT, STACK_SKIPPED);
    figures.exact = benefit_share(&by->stacks, STACK_EXACT, STACK_EXACT);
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

struct profile_findings *profile_findings_new(const struct workload_record *workload,
                                              const struct plan *plan)
{
    const struct profile *profile = workload->profile;
    struct profile_findings *findings = xcalloc(1, sizeof(*findings));
    findings->record = profile;
    for (size_t side = 0; side < profile->side_count; side++) {
        findings->benefits[side] = benefit_of(profile, side);
        findings->costs[side] = cost_of(profile, side);
        for (size_t kind = 0; kind < UNWINDER_KINDS; kind++)
            findings->unwinders[side][kind] = unwinder_figures_of(workload, plan, side, kind);
    }
    findings->prices = xcalloc(profile->cost_count, sizeof(*findings->prices));
    for (size_t i = 0; i < profile->cost_count; i++)
        findings->prices[i] = benefit_price(&profile->costs[i]);
    findings->needed_bytes = benefit_needed_bytes(profile);

    return findings;
}

void profile_findings_free(struct profile_findings *findings)
{
    if (!findings)
        return;
    for (size_t side = 0; side < MAX_SIDES; side++) {
        free(findings->benefits[side].objects);
        free(findings->benefits[side].functions);
        free(findings->benefits[side].stops);
        cost_release(&findings->costs[side]);
    }
    free(findings->prices);
    free(findings);
}
