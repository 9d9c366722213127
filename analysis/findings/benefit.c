#include "analysis/findings/benefit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"
#include "analysis/stats/share.h"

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
}

struct benefit benefit_of(const struct profile *profile, size_t side)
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
    if (benefit.stop_count)
        qsort(benefit.stops, benefit.stop_count, sizeof(struct culprit), worst_first);
    if (benefit.function_count) {
        qsort(benefit.objects, benefit.object_count, sizeof(struct culprit), worst_first);
        qsort(benefit.functions, benefit.function_count, sizeof(struct culprit), worst_first);
    }
    return benefit;
}

void benefit_release(struct benefit *benefit)
{
    free(benefit->objects);
    free(benefit->functions);
    free(benefit->stops);
}

struct price benefit_price(const struct sampling_cost *cost)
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

double benefit_needed_bytes(const struct profile *profile)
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
