#include "analysis/study/baseline.h"

#include "analysis/base/text.h"

/* Swaps the first of @count items with number @side, if there is one. */
static void swap(void *items, size_t count, size_t size, size_t side)
{
    for (char *first = items, *at = items; side < count && at < first + size; at++) {
        char byte = *at;
        *at = at[side * size];
        at[side * size] = byte;
    }
}

#define SWAP(items, count, side) swap((items), (count), sizeof(*(items)), (side))

static void swap_series(struct series *series, size_t side)
{
    for (size_t pair = 0; pair < series->count; pair++) {
        uint8_t *order = series->pairs[pair].order;
        for (size_t i = 0; i < series->sides; i++)
            order[i] = order[i] == side ? 0 : order[i] ? order[i] : (uint8_t)side;
        SWAP(series->pairs[pair].offsets, series->sides, side);
        SWAP(series->pairs[pair].gauge_ns, series->sides, side);
        for (size_t i = 0; i < series->column_count; i++)
            SWAP(series->columns[i].values + pair * series->sides, series->sides, side);
    }
}

static void swap_workload(struct workload_record *workload, size_t side)
{
    struct profile *profile = workload->profile;
    SWAP(workload->sides, workload->side_count, side);
    swap_series(&workload->series, side);
    for (size_t i = 0; i < workload->rounding_count; i++)
        SWAP(workload->roundings[i].steps.items, workload->roundings[i].steps.count, side);
    if (!profile)
        return;
    SWAP(profile->sides, profile->side_count, side);
    for (size_t i = 0; i < profile->function_count; i++)
        SWAP(profile->functions[i].sides, profile->functions[i].side_count, side);
}

/* A factorial stays one if its two plain sides change places. */
static void swap_factorial(struct plan *plan, size_t side)
{
    struct factorial *old = plan->factorial;
    if (!side)
        return;
    plan->factorial = old && old->other == side
                          ? factorial_new(side, old->other_plus, old->baseline_plus, old->addition)
                          : factorial_find(plan->sides, plan->side_count);
    factorial_free(old);
}

bool baseline_choose(struct study *study, const char *name, struct error *err)
{
    struct strlist *variants = &study->plan.variants;
    int found = text_index(name, (const char *const *)variants->items);
    AUTO_FREE char *hint = text_suggest(name, variants);
    if (found < 0)
        return error_set(err, "the study has no variant '%s' (%s)", name, hint);
    size_t side = (size_t)found;
    SWAP(variants->items, variants->count, side);
    SWAP(study->plan.sides, study->plan.side_count, side);
    swap_factorial(&study->plan, side);
    for (size_t t = 0; t < study->target_count; t++) {
        struct target_record *target = &study->targets[t];
        SWAP(target->builds, target->build_count, side);
        for (size_t i = 0; i < target->use_count; i++)
            SWAP(target->uses[i].builds, target->uses[i].build_count, side);
        for (size_t i = 0; i < target->workload_count; i++)
            swap_workload(&target->workloads[i], side);
    }
    return true;
}
