#include "analysis/trend/difference.h"

#include <stdlib.h>

#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/decide/decision.h"
#include "analysis/pooled/pooled.h"
#include "analysis/stats/changes.h"
#include "analysis/stats/geomean.h"
#include "analysis/study/codes.h"

/* One figure of one body. */
struct known_cost {
    const struct figure *figure; /* NULL if it has none */
    const struct scope *scope;
    verdict_set withheld;
};

/* The two sides that are compared. */
struct comparer {
    struct difference *difference;
    size_t sides[2];
    bool same_sides;
};

static bool has_interval(const struct known_cost *cost)
{
    return cost->figure && figure_has_interval(cost->figure);
}

/* What a processor does to both costs cancels in their difference. */
static void pair_processors(struct change *change, struct pool *pool,
                            const struct known_cost *costs)
{
    double sums[2] = {0};
    const struct processor_figure *both[2] = {0};
    for (size_t i = 0; i < costs[0].scope->processor_count; i++) {
        const struct processor_figure *before = &costs[0].scope->processors[i],
                                      *after = scope_find(costs[1].scope, before->processor);
        if (!after)
            continue;
        pool_add(pool, (struct pool_entry){.processor = before->processor,
                                           .estimate =
                                               geomean_ratio(&after->estimate, &before->estimate)});
        sums[0] += (both[0] = before)->estimate.value;
        sums[1] += (both[1] = after)->estimate.value;
    }
    for (size_t i = 0; both[0] && i < 2; i++)
        change->costs[i] = pool->count == 1 ? both[i]->interval
                                            : interval_around(sums[i] / (double)pool->count, NAN);
}

static void count_replicates(struct scope *scope, const struct known_cost *costs)
{
    scope->replicates = 0;
    for (size_t i = 0; i < scope->processor_count; i++) {
        struct processor_figure *own = &scope->processors[i];
        own->replicates = scope_find(costs[0].scope, own->processor)->replicates +
                          scope_find(costs[1].scope, own->processor)->replicates;
        scope->replicates += own->replicates;
    }
}

/* The means' errors hold the processors' scatter only if each has several. */
static void compare_means(struct change *change, const struct known_cost *costs, double margin_pct)
{
    struct estimate gap = geomean_ratio(&costs[1].figure->estimate, &costs[0].figure->estimate);
    change->figure = figure_of(&gap, margin_pct);
    if (costs[0].scope->processor_count > 1 && costs[1].scope->processor_count > 1)
        return;
    change->figure.verdict = VERDICT_INCONCLUSIVE;
    change->reason = NOTE(CODE_OTHER_PROCESSOR);
}

/* What could hide a cost before could also feign a rise. With only one study before and one after,
 * a change must stand out from how studies usually differ. */
static void check_change(struct change *change, const struct known_cost *costs, bool one_sitting)
{
    struct figure *figure = &change->figure;
    verdict_set either = costs[0].withheld | costs[1].withheld;
    bool has_direction = figure->verdict == VERDICT_SLOWER || figure->verdict == VERDICT_FASTER;
    struct estimate widened = figure->estimate;
    widened.systematic_sd = hypot(widened.systematic_sd, M_SQRT2 * USUAL_STUDY_SPREAD);
    struct interval interval = estimate_interval(&widened);
    const char *code = !has_direction                              ? NULL
                       : either & ~VERDICT_BIT(VERDICT_NEGLIGIBLE) ? CODE_COST_IN_DOUBT
                       : one_sitting && interval.low_pct * interval.high_pct <= 0
                           ? CODE_WITHIN_SITTINGS
                           : NULL;
    figure_withhold(figure, (either ? VERDICT_BIT(VERDICT_NEGLIGIBLE) : 0) |
                                (code ? VERDICT_BIT(figure->verdict) : 0));
    if (code)
        note_replace(&change->reason, NOTE(code));
    else if (!change->reason && figure->estimate.systematic_sd > 0)
        change->reason = NOTE(CODE_LUCK_INCLUDED);
}

static struct change *add_change(const struct comparer *comparer, struct change head,
                                 const struct known_cost *costs)
{
    struct difference *difference = comparer->difference;
    struct change *change = ARRAY_PUSH(difference->changes, difference->count);
    *change = head;
    change->figure = NO_FIGURE;
    change->scope.prediction = NO_INTERVAL;
    for (size_t i = 0; i < 2; i++) {
        change->sides[i] = comparer->sides[i];
        change->costs[i] = costs[i].figure ? costs[i].figure->interval : NO_INTERVAL;
    }
    if (!has_interval(&costs[0]) || !has_interval(&costs[1])) {
        change->reason = NOTE(CODE_NO_COUNTERPART);
        return change;
    }
    AUTO(pool) pool = {0};
    pair_processors(change, &pool, costs);
    pools_settle(&pool, 1);
    if (pool.count)
        pooled_take(&change->figure, &change->scope, &pool, difference->margin_pct);
    else
        compare_means(change, costs, difference->margin_pct);
    count_replicates(&change->scope, costs);
    bool one_sitting = pool.count == 1 && change->scope.replicates < 3;
    difference->one_sitting |= one_sitting;
    check_change(change, costs, one_sitting);
    return change;
}

static void find_differences(struct change *change, const struct comparer *comparer,
                             const struct workload_findings *const *both)
{
    if (!comparer->same_sides)
        notes_add(&change->differences,
                  NOTE(CODE_OTHER_SIDES, "side",
                       findings_label(comparer->difference->bodies[1], comparer->sides[1]),
                       "baseline", findings_label(comparer->difference->bodies[1], 0)));
    for (enum identity part = 0; part < IDENTITIES; part++) {
        AUTO_FREE char *before =
            identity_of(part, both[0], &(struct side_map){.places[1] = comparer->sides[0]});
        AUTO_FREE char *after =
            identity_of(part, both[1], &(struct side_map){.places[1] = comparer->sides[1]});
        struct note *note = identity_difference(part, after, before);
        if (note)
            notes_add(&change->differences, note);
    }
}

/* Either of @both may be NULL. Returns whether it is in both means, or in neither. */
static bool compare_workload(const struct comparer *comparer,
                             const struct workload_findings *const *both)
{
    struct known_cost costs[2] = {0};
    for (size_t i = 0; i < 2; i++)
        if (both[i]) {
            const struct comparison *primary = findings_primary(both[i], comparer->sides[i]);
            costs[i] = (struct known_cost){&primary->figure, &primary->scope,
                                           both[i]->sides[comparer->sides[i]].withheld};
        }
    const struct workload_findings *any = both[0] ? both[0] : both[1];
    struct change *change = add_change(comparer,
                                       (struct change){.label = xstrdup(any->label),
                                                       .target = any->target->name,
                                                       .workload = any->record->name,
                                                       .arch = any->arch},
                                       costs);
    if (change->figure.pairs)
        find_differences(change, comparer, both);
    return (costs[0].figure && costs[0].figure->pairs) ==
           (costs[1].figure && costs[1].figure->pairs);
}

static void compare_mean(const struct comparer *comparer, struct change head,
                         const struct mean *before, const struct mean *after)
{
    const struct known_cost costs[] = {{&before->figure, &before->scope, before->withheld},
                                       {&after->figure, &after->scope, after->withheld}};
    add_change(comparer, head, costs);
}

/* @target may be NULL. */
static struct index index_workloads(const struct target_findings *target)
{
    struct index places = {0};
    for (size_t w = 0; target && w < target->workload_count; w++)
        index_get_or_set(&places, target->workloads[w].record->name, w);
    return places;
}

/* Either may be NULL. Returns whether their means are of the same workloads. */
static bool compare_target(const struct comparer *comparer, const struct target_findings *before,
                           const struct target_findings *after)
{
    AUTO(index) earlier = index_workloads(before);
    AUTO(index) later = index_workloads(after);
    bool alike = true;
    for (size_t w = 0; before && w < before->workload_count; w++) {
        const struct workload_findings *own = &before->workloads[w];
        size_t place = index_get(&later, own->record->name);
        alike &= compare_workload(
            comparer, (const struct workload_findings *[]){
                          own, after && place != NOT_INDEXED ? &after->workloads[place] : NULL});
    }
    for (size_t w = 0; after && w < after->workload_count; w++)
        if (!index_has(&earlier, after->workloads[w].record->name))
            alike &= compare_workload(
                comparer, (const struct workload_findings *[]){NULL, &after->workloads[w]});
    if (!before || !after)
        return alike;
    const struct mean *means[] = {&before->means[comparer->sides[0]],
                                  &after->means[comparer->sides[1]]};
    if (alike && means[0]->parts > 1 && means[1]->parts)
        compare_mean(comparer,
                     (struct change){.label = xasprintf("%s geomean", before->label),
                                     .target = before->record->name,
                                     .arch = before->arch},
                     means[0], means[1]);
    return alike && means[0]->parts == means[1]->parts;
}

static char *key_of(const struct target_findings *target)
{
    return xasprintf("%s/%s", target->record->name, text_or_unknown(target->arch));
}

/* Returns whether the overall means are of the same workloads. */
static bool compare_targets(const struct comparer *comparer)
{
    const struct findings *before = comparer->difference->bodies[0],
                          *after = comparer->difference->bodies[1];
    AUTO(index) places = {0};
    AUTO_FREE bool *matched = xcalloc(after->target_count, sizeof(bool));
    bool alike = true;
    for (size_t t = 0; t < after->target_count; t++) {
        AUTO_FREE char *key = key_of(&after->targets[t]);
        index_set(&places, key, t);
    }
    for (size_t t = 0; t < before->target_count; t++) {
        AUTO_FREE char *key = key_of(&before->targets[t]);
        size_t place = index_get(&places, key);
        if (place < after->target_count)
            matched[place] = true;
        alike &= compare_target(comparer, &before->targets[t],
                                place < after->target_count ? &after->targets[place] : NULL);
    }
    for (size_t t = 0; t < after->target_count; t++)
        alike &= matched[t] || compare_target(comparer, NULL, &after->targets[t]);
    return alike;
}

static void compare_overalls(const struct comparer *comparer)
{
    const struct findings *before = comparer->difference->bodies[0],
                          *after = comparer->difference->bodies[1];
    for (size_t i = 0; i < before->overall_count; i++)
        for (size_t j = 0; j < after->overall_count; j++) {
            const char *arch = before->overalls[i].arch;
            const struct mean *first = &before->overalls[i].means[comparer->sides[0]];
            if (text_equal(arch, after->overalls[j].arch) && first->parts > 1)
                compare_mean(comparer,
                             (struct change){.label = findings_name(before, "suite geomean", arch),
                                             .arch = arch},
                             first, &after->overalls[j].means[comparer->sides[1]]);
        }
}

struct difference difference_of(const struct findings *before, const struct findings *after,
                                double margin_pct)
{
    struct difference difference = {.bodies = {before, after}, .margin_pct = margin_pct};
    const struct plan *plans[] = {&before->study->plan, &after->study->plan};
    struct side_map map = side_map_of(plans[0], plans[1]);
    /* As from omit and fp to omit+lto and fp+lto. */
    if (!map.any)
        map.places[judged_side(plans[0])] = judged_side(plans[1]);
    for (size_t side = 1; side < before->side_count; side++) {
        struct comparer comparer = {&difference, {side, map.places[side]}, map.any};
        if (map.places[side] && compare_targets(&comparer))
            compare_overalls(&comparer);
    }
    return difference;
}

void difference_release(struct difference *difference)
{
    for (size_t i = 0; i < difference->count; i++) {
        struct change *change = &difference->changes[i];
        free(change->label);
        scope_release(&change->scope);
        note_free_at(&change->reason);
        notes_release(&change->differences);
    }
    free(difference->changes);
}
