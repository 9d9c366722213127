#include "analysis/pooled/joined.h"

#include <stdlib.h>

#include "analysis/base/text.h"
#include "analysis/stats/geomean.h"

/* A replicate behind one part of the mean. */
struct source {
    size_t workload;
    const struct sitting *sitting;
    struct pool_entry entry;
};

struct sources {
    struct source *items;
    size_t count;
};

static void sources_release(struct sources *sources)
{
    free(sources->items);
}

/* Those on @processor, or with NULL on any. */
static struct sources sources_of(const struct target_findings *target, size_t side,
                                 const char *processor)
{
    struct sources sources = {0};
    for (size_t w = 0; w < target->workload_count; w++) {
        const struct workload_replicates *all = target->workloads[w].replicates;
        for (const struct replicate *own = all->items; own && own < all->items + all->count; own++)
            if (replicate_comparison(own, side, NULL) &&
                (!processor || text_equal(own->target->processor, processor)))
                *ARRAY_PUSH(sources.items, sources.count) =
                    (struct source){w, own->sitting, replicate_entry(own, &NO_ESTIMATE)};
    }
    return sources;
}

static bool share_errors(const struct source *a, const struct source *b)
{
    return a->sitting == b->sitting || pool_share_layouts(&a->entry, &b->entry);
}

/* Whether two of the workloads were in one study, or on the same layouts. */
static bool move_together(const struct sources *sources)
{
    for (size_t i = 0; i < sources->count; i++)
        for (size_t j = 0; j < i; j++)
            if (sources->items[i].workload != sources->items[j].workload &&
                share_errors(&sources->items[i], &sources->items[j]))
                return true;
    return false;
}

struct estimate joined_mean(const struct target_findings *target, size_t side,
                            const char *processor)
{
    AUTO_FREE struct estimate *parts = xcalloc(target->workload_count, sizeof(*parts));
    size_t count = 0;
    for (size_t w = 0; w < target->workload_count; w++) {
        const struct comparison *primary = findings_primary(&target->workloads[w], side);
        if (!target->workloads[w].replicates->count || !figure_has_interval(&primary->figure))
            continue;
        const struct processor_figure *own =
            processor ? scope_find(&primary->scope, processor) : NULL;
        if (processor && !own)
            return NO_ESTIMATE;
        parts[count++] = own ? own->estimate : primary->figure.estimate;
    }
    AUTO(sources) sources = sources_of(target, side, processor);
    return move_together(&sources) ? geomean_together(parts, count)
                                   : geomean_one_build(parts, count);
}

static size_t count_studies(const struct sources *sources)
{
    size_t count = 0;
    for (size_t i = 0; i < sources->count; i++) {
        size_t first = 0;
        while (sources->items[first].sitting != sources->items[i].sitting)
            first++;
        count += first == i;
    }
    return count;
}

/* If some of its layouts ran on another processor too, its whole error is taken to be shared. */
static void find_shared_seed(struct pool_entry *joined, const struct sources *own,
                             const struct sources *all)
{
    for (size_t i = 0; i < own->count; i++)
        for (size_t j = 0; j < all->count; j++) {
            const struct pool_entry *other = &all->items[j].entry;
            if (!text_equal(other->processor, joined->processor) &&
                pool_share_layouts(&own->items[i].entry, other) &&
                (!joined->seeded || other->seed < joined->seed)) {
                joined->seeded = true;
                joined->seed = other->seed;
            }
        }
}

void joined_add_processors(struct pool *pool, const struct target_findings *target, size_t side)
{
    AUTO(sources) all = sources_of(target, side, NULL);
    AUTO(strlist) tried = {0};
    for (size_t i = 0; i < all.count; i++) {
        const char *processor = all.items[i].entry.processor;
        if (strlist_has(&tried, processor) || pool_has_processor(pool, processor))
            continue;
        strlist_add(&tried, processor);
        AUTO(sources) own = sources_of(target, side, processor);
        struct pool_entry entry = {.processor = processor,
                                   .estimate = joined_mean(target, side, processor),
                                   .joined = count_studies(&own)};
        find_shared_seed(&entry, &own, &all);
        if (entry.estimate.pairs)
            pool_add(pool, entry);
    }
}
