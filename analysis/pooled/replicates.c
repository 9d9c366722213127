#include "analysis/pooled/replicates.h"

#include <stdlib.h>

#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"

/* NULL unless the studies of @target are nights. */
static const struct recent_nights *find_recent(const struct recent_nights_list *recent_nights_list,
                                               const char *target)
{
    size_t place = index_get(&recent_nights_list->places, target);
    return place == NOT_INDEXED ? NULL : &recent_nights_list->items[place];
}

void recent_nights_list_release(struct recent_nights_list *recent_nights_list)
{
    for (size_t i = 0; i < recent_nights_list->count; i++)
        free(recent_nights_list->items[i].since);
    free(recent_nights_list->items);
    index_release(&recent_nights_list->places);
}

/* Results in the order of time. */
struct results {
    struct replicate *items;
    size_t count;
};

static void results_release(struct results *results)
{
    free(results->items);
}

/* Results by a key, in the order in which the keys first came. */
struct groups {
    struct results *items;
    size_t count;
    struct index places;
};

static void groups_release(struct groups *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        results_release(&groups->items[i]);
    free(groups->items);
    index_release(&groups->places);
}

static void add_to_group(struct groups *groups, const char *key, const struct replicate *result)
{
    size_t place = index_get_or_set(&groups->places, key, groups->count);
    if (place == groups->count)
        (void)ARRAY_PUSH(groups->items, groups->count);
    *ARRAY_PUSH(groups->items[place].items, groups->items[place].count) = *result;
}

const struct comparison *replicate_comparison(const struct replicate *replicate, size_t side,
                                              const char *metric)
{
    const struct side_findings *own = &replicate->workload->sides[replicate->map.places[side]];
    for (size_t i = 0; i < own->metric_count; i++)
        if (!metric || text_equal(own->metrics[i].metric, metric))
            return figure_has_interval(&own->metrics[i].figure) ? &own->metrics[i] : NULL;
    return NULL;
}

struct pool_entry replicate_entry(const struct replicate *replicate,
                                  const struct estimate *estimate)
{
    return (struct pool_entry){
        .processor = replicate->target->processor,
        .seeded = !replicate->workload->record->single_layout,
        .seed = target_seed(&replicate->sitting->study, replicate->target->record),
        .estimate = *estimate};
}

static bool is_usable(const struct replicate *result)
{
    for (size_t side = 1; side < MAX_SIDES; side++)
        if (replicate_comparison(result, side, NULL))
            return true;
    return false;
}

static bool is_mapped(const struct side_map *map, size_t place)
{
    for (size_t side = 1; side < MAX_SIDES; side++)
        if (map->places[side] == place)
            return true;
    return false;
}

static struct note *why_unusable(const struct replicate *result, size_t place)
{
    const struct comparison *primary = findings_primary(result->workload, place);
    if (!is_mapped(&result->map, place))
        return NOTE(CODE_OTHER_SIDES, "side", findings_label(&result->sitting->findings, place),
                    "baseline", findings_label(&result->sitting->findings, 0));
    if (figure_has_interval(&primary->figure))
        return NULL;
    return primary->figure.pairs ? NOTE(CODE_TOO_FEW_PAIRS) : note_copy(primary->reason);
}

/* Sets each of its sides apart that cannot be used, and with a @reason the others too. */
static void set_apart(struct replicates *replicates, const struct replicate *result,
                      const struct note *reason)
{
    for (size_t place = 1; place < result->sitting->findings.side_count; place++) {
        struct note *why = why_unusable(result, place);
        if (why || reason)
            *ARRAY_PUSH(replicates->apart, replicates->apart_count) =
                (struct apart){result->sitting, result->workload, place, result->map,
                               why ? why : note_copy(reason)};
    }
}

/* The newest that has the evidence's own sides, but rather one with a profile. NULL if none has. */
static const struct replicate *choose_representative(const struct results *results)
{
    const struct replicate *representative = NULL;
    for (size_t i = 0; i < results->count; i++) {
        const struct replicate *own = &results->items[i];
        if (own->map.exact && (!representative || own->workload->record->profiled ||
                               !representative->workload->record->profiled))
            representative = own;
    }
    return representative;
}

static bool is_newer(const struct results *a, const struct results *b)
{
    return a->items[a->count - 1].sitting > b->items[b->count - 1].sitting;
}

static bool has_more_support(const struct results *a, const struct results *b)
{
    size_t processors[2], studies[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        const struct results *own = i ? b : a;
        AUTO(strlist) names = {0};
        for (const struct replicate *at = own->items; at < own->items + own->count; at++) {
            strlist_add_unique(&names, at->target->processor);
            studies[i] += at == own->items || at->sitting != at[-1].sitting;
        }
        processors[i] = names.count;
    }
    return processors[0] != processors[1] ? processors[0] > processors[1]
           : studies[0] != studies[1]     ? studies[0] > studies[1]
                                          : is_newer(a, b);
}

/* The kind that counts, among those that have a representative. NULL if none has. */
static const struct results *best_supported(const struct groups *groups, bool of_nights)
{
    const struct results *best = NULL;
    for (size_t i = 0; i < groups->count; i++)
        if (choose_representative(&groups->items[i]) &&
            (!best || (of_nights ? is_newer : has_more_support)(&groups->items[i], best)))
            best = &groups->items[i];
    return best;
}

/* Sets apart all but the best supported kind of that @part. */
static void keep_usual_kind(struct replicates *replicates, struct results *results,
                            enum identity part, bool of_nights)
{
    if (of_nights && (part == IDENTITY_SOURCE || part == IDENTITY_LIBRARIES))
        return;
    AUTO(groups) kinds = {0};
    for (size_t i = 0; i < results->count; i++) {
        AUTO_FREE char *own = identity_of(part, results->items[i].workload, &results->items[i].map);
        if (own)
            add_to_group(&kinds, own, &results->items[i]);
    }
    /* However many older results have a long start-up in their time, they are diluted by it. */
    const struct results *best = best_supported(&kinds, of_nights || part == IDENTITY_SPAN);
    if (!best || kinds.count < 2)
        return;
    AUTO_FREE char *usual = identity_of(part, best->items->workload, &best->items->map);
    size_t kept = 0;
    for (size_t i = 0; i < results->count; i++) {
        const struct replicate *result = &results->items[i];
        AUTO_FREE char *own = identity_of(part, result->workload, &result->map);
        AUTO_NOTE struct note *difference = identity_difference(part, own, usual);
        if (difference)
            set_apart(replicates, result, difference);
        else
            results->items[kept++] = *result;
    }
    results->count = kept;
}

/* Sets all of them apart but @representative, which may be NULL, and empties the list. */
static void drop(struct replicates *replicates, struct results *results,
                 const struct replicate *representative)
{
    AUTO_NOTE struct note *other_sides = NOTE(CODE_OTHER_SIDES);
    for (size_t i = 0; i < results->count; i++)
        if (&results->items[i] != representative)
            set_apart(replicates, &results->items[i], other_sides);
    results->count = 0;
}

/* Takes the @usable results of one workload over. Without any, an @unusable one represents it. */
static void add_workload(struct replicates *replicates, struct package_replicates *package,
                         struct results *usable, struct results *unusable)
{
    if (!choose_representative(usable))
        drop(replicates, usable, NULL);
    for (enum identity part = IDENTITY_LIBRARIES; part < IDENTITIES; part++)
        keep_usual_kind(replicates, usable, part, package->recent_nights != NULL);
    for (size_t i = 0; i < usable->count; i++)
        set_apart(replicates, &usable->items[i], NULL);
    const struct replicate *representative =
        choose_representative(usable->count ? usable : unusable);
    drop(replicates, unusable, representative);
    if (!representative)
        return;
    *ARRAY_PUSH(package->workloads, package->count) =
        (struct workload_replicates){usable->items, usable->count, *representative};
    *usable = (struct results){0};
}

/* A recheck was made because its night was high, so it is no independent replicate. */
static void keep_recent(struct replicates *replicates, struct results *results,
                        const struct recent_nights *recent_nights)
{
    AUTO_NOTE struct note *early = NOTE(CODE_BEFORE_CHANGE, "since", recent_nights->since);
    AUTO_NOTE struct note *recheck = NOTE(CODE_RECHECK);
    size_t kept = 0;
    for (const struct replicate *at = results->items; at < results->items + results->count; at++)
        if (at->sitting < replicates->sittings + recent_nights->first)
            set_apart(replicates, at, early);
        else if (at->sitting->study.plan.rechecks)
            set_apart(replicates, at, recheck);
        else
            results->items[kept++] = *at;
    results->count = kept;
}

static void add_package(struct replicates *replicates, struct results *all,
                        const struct recent_nights_list *recent_nights_list)
{
    const struct recent_nights *recent_nights =
        find_recent(recent_nights_list, all->items->target->record->name);
    size_t first_apart = replicates->apart_count;
    if (recent_nights)
        keep_recent(replicates, all, recent_nights);
    AUTO(results) usable = {0};
    for (size_t i = 0; i < all->count; i++)
        if (is_usable(&all->items[i]))
            *ARRAY_PUSH(usable.items, usable.count) = all->items[i];
    for (enum identity part = 0; part < IDENTITY_LIBRARIES; part++)
        keep_usual_kind(replicates, &usable, part, recent_nights != NULL);
    AUTO(groups) good = {0};
    AUTO(groups) bad = {0};
    AUTO(strlist) names = {0};
    AUTO(index) named = {0};
    for (size_t i = 0; i < usable.count; i++)
        add_to_group(&good, usable.items[i].workload->record->name, &usable.items[i]);
    for (const struct replicate *result = all->items; result < all->items + all->count; result++) {
        /* What stands in for a lost target is no workload that the others lack. */
        if (target_is_stand_in(result->target->record) && usable.count)
            set_apart(replicates, result, NULL);
        else if (!is_usable(result))
            add_to_group(&bad, result->workload->record->name, result);
        if (index_set(&named, result->workload->record->name, 0) == NOT_INDEXED)
            strlist_add(&names, result->workload->record->name);
    }
    struct package_replicates package = {.recent_nights = recent_nights};
    for (size_t i = 0; i < names.count; i++) {
        size_t with = index_get(&good.places, names.items[i]),
               without = index_get(&bad.places, names.items[i]);
        add_workload(replicates, &package,
                     with < good.count ? &good.items[with] : &(struct results){0},
                     without < bad.count ? &bad.items[without] : &(struct results){0});
    }
    package.first_apart = first_apart;
    package.apart_count = replicates->apart_count - first_apart;
    if (package.count)
        *ARRAY_PUSH(replicates->packages, replicates->package_count) = package;
}

static char *sides_key(const struct plan *plan)
{
    struct strbuf key = {0};
    for (size_t side = 1; side < plan->side_count; side++) {
        AUTO_FREE char *own = side_facts_comparison_key(&plan->sides[0], &plan->sides[side]);
        strbuf_puts(&key, own);
    }
    return strbuf_take(&key);
}

/* Groups each result by its package and architecture, or without a @reference by its sides. */
static void gather(struct groups *groups, const struct replicates *replicates,
                   const struct plan *reference)
{
    for (size_t s = 0; s < replicates->sitting_count; s++) {
        const struct sitting *sitting = &replicates->sittings[s];
        const struct plan *plan = &sitting->study.plan;
        struct side_map map = side_map_of(reference ? reference : plan, plan);
        for (size_t t = 0; t < sitting->findings.target_count; t++) {
            const struct target_findings *target = &sitting->findings.targets[t];
            AUTO_FREE char *key =
                reference ? xasprintf("%s/%s", target->record->name, text_or_unknown(target->arch))
                          : sides_key(plan);
            for (size_t w = 0; !sitting->copied[t] && w < target->workload_count; w++)
                add_to_group(groups, key,
                             &(struct replicate){sitting, target, &target->workloads[w], map});
        }
    }
}

void study_hash_start(struct hash *hash, const struct study *study)
{
    hash_add_text(hash, study->started);
    hash_add(hash, &study->plan.seed, sizeof(study->plan.seed));
}

struct replicates replicates_of(const struct sitting *sittings, size_t count,
                                const struct recent_nights_list *recent_nights_list)
{
    struct replicates replicates = {.sittings = sittings, .sitting_count = count};
    struct hash hash;
    hash_init(&hash);
    for (size_t i = 0; i < count; i++) {
        index_get_or_set(&replicates.places, sittings[i].dir, i);
        study_hash_start(&hash, &sittings[i].study);
    }
    replicates.digest = hash_finish(&hash);
    AUTO(groups) by_sides = {0};
    AUTO(groups) by_package = {0};
    gather(&by_sides, &replicates, NULL);
    const struct results *best = best_supported(&by_sides, false);
    replicates.reference = best ? best->items[best->count - 1].sitting : sittings;
    gather(&by_package, &replicates, &replicates.reference->study.plan);
    for (size_t i = 0; i < by_package.count; i++)
        add_package(&replicates, &by_package.items[i], recent_nights_list);
    return replicates;
}

void replicates_release(struct replicates *replicates)
{
    for (size_t p = 0; p < replicates->package_count; p++) {
        for (size_t w = 0; w < replicates->packages[p].count; w++)
            free(replicates->packages[p].workloads[w].items);
        free(replicates->packages[p].workloads);
    }
    for (size_t i = 0; i < replicates->apart_count; i++)
        note_free_at(&replicates->apart[i].reason);
    free(replicates->packages);
    free(replicates->apart);
    free(replicates->digest);
    index_release(&replicates->places);
    *replicates = (struct replicates){0};
}
