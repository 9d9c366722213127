#include "analysis/stats/sittings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/stats/numeric.h"

enum { MAX_LENT_DF = 4 };
/* So that an estimate without any error has a weight. */
static const double least_variance = 1e-20;

/* One measurement of the layouts' luck: the entries of a processor that have one seed. */
struct sitting {
    struct pool_entry entry;
    size_t entries;
    double share; /* of its processor's error */
};

struct sittings {
    struct sitting *items; /* by processor */
    size_t count;
    double df;       /* that their scatter within processors has */
    double variance; /* that it shows beyond their errors */
};

static double weight_of(const struct estimate *estimate, double variance)
{
    return 1 / (estimate->error * estimate->error + variance + least_variance);
}

static int by_seed(const struct pool_entry *a, const struct pool_entry *b)
{
    return a->seeded != b->seeded ? a->seeded - b->seeded
                                  : (a->seed > b->seed) - (a->seed < b->seed);
}

static int by_processor(const void *left, const void *right)
{
    const struct pool_entry *a = left, *b = right;
    int order = strverscmp(a->processor, b->processor);
    order = order ? order : by_seed(a, b);
    return order
               ? order
               : (a->estimate.value > b->estimate.value) - (a->estimate.value < b->estimate.value);
}

static bool share_layouts(const struct pool_entry *a, const struct pool_entry *b)
{
    return a->seeded && !by_seed(a, b);
}

/* Their errors are taken to move together wholly, and so do not average out. */
static struct sitting join(const struct pool_entry *entries, size_t count)
{
    struct sitting sitting = {.entry = *entries, .entries = count};
    struct estimate *joint = &sitting.entry.estimate;
    if (count == 1)
        return sitting;
    *joint = (struct estimate){.df = INFINITY};
    double weights = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        weights += weight_of(&entries[i].estimate, 0);
    for (size_t i = 0; i < count; i++) {
        const struct estimate *own = &entries[i].estimate;
        estimate_tally(joint, own);
        joint->value += own->value * weight_of(own, 0) / weights;
        joint->error += own->error * weight_of(own, 0) / weights;
        joint->df = fmin(joint->df, own->df);
    }
    for (size_t i = 0; i < count; i++)
        squares += pow(entries[i].estimate.value - joint->value, 2) *
                   weight_of(&entries[i].estimate, 0) / weights;
    joint->error = fmax(joint->error, sqrt(squares * (double)count / (double)(count - 1)));
    return sitting;
}

static struct sittings sittings_of(struct pool *pool)
{
    struct sittings sittings = {.items = xcalloc(pool->count, sizeof(struct sitting))};
    const struct pool_entry *entries = pool->entries;
    if (pool->count)
        qsort(pool->entries, pool->count, sizeof(*entries), by_processor);
    for (size_t start = 0, end = 1; start < pool->count; start = end++) {
        while (end < pool->count && !strcmp(entries[end].processor, entries[start].processor) &&
               share_layouts(&entries[start], &entries[end]))
            end++;
        sittings.df += start && !strcmp(entries[start - 1].processor, entries[start].processor);
        sittings.items[sittings.count++] = join(entries + start, end - start);
    }
    return sittings;
}

/* The sittings of one processor. */
struct span {
    struct sitting *first, *end;
    double weights, mean;
};

/* Moves @span on to the next processor, and weighs its sittings for a @variance between them. */
static bool next_span(struct span *span, const struct sittings *sittings, double variance)
{
    struct sitting *first = span->end ? span->end : sittings->items;
    *span = (struct span){.first = first, .end = first};
    for (; span->end < sittings->items + sittings->count &&
           !strcmp(span->end->entry.processor, first->entry.processor);
         span->end++) {
        double weight = weight_of(&span->end->entry.estimate, variance);
        span->weights += weight;
        span->mean += (span->end->entry.estimate.value - span->mean) * (weight / span->weights);
    }
    return span->end > first;
}

static double cochran_q(const struct sittings *sittings, double variance)
{
    double q = 0;
    for (struct span span = {0}; next_span(&span, sittings, variance);)
        for (const struct sitting *at = span.first; at < span.end; at++)
            q += weight_of(&at->entry.estimate, variance) *
                 pow(at->entry.estimate.value - span.mean, 2);
    return q;
}

/* By how much the scatter exceeds what @variance explains. Among several pools, each counts for at
 * most three standard deviations, so that one wild workload does not speak for the rest. */
static double excess(const struct sittings *all, size_t count, double variance)
{
    double sum = 0;
    for (const struct sittings *own = all; own < all + count; own++)
        if (own->df > 0)
            sum += fmin(cochran_q(own, variance) - own->df, 3 * sqrt(2 * own->df));
    return sum;
}

/* Paule and Mandel's estimate. */
static double variance_between(const struct sittings *all, size_t count)
{
    if (!(excess(all, count, 0) > 0))
        return 0;
    double low = 1e-16, high = 1e4;
    for (int step = 0; step < 40; step++) {
        double middle = sqrt(low * high);
        *(excess(all, count, middle) > 0 ? &low : &high) = middle;
    }
    return high;
}

/* The @variance between sittings has @df degrees of freedom. */
static struct pool_processor processor_of(const struct span *span, double variance, double df)
{
    struct pool_processor processor = {.name = span->first->entry.processor,
                                       .estimate = {.value = span->mean, .pooled = variance > 0}};
    double lasting = 0, passing = 0, uncertainty = 0;
    for (struct sitting *at = span->first; at < span->end; at++) {
        const struct estimate *own = &at->entry.estimate;
        double weight = weight_of(own, variance) / span->weights;
        at->share = weight * own->error;
        processor.entries += at->entries;
        estimate_tally(&processor.estimate, own);
        lasting += weight * weight * variance;
        passing += at->share * at->share;
        uncertainty += pow(at->share, 4) / own->df;
    }
    uncertainty += variance > 0 ? lasting * lasting / df : 0;
    processor.estimate.lasting = sqrt(lasting);
    processor.estimate.error = sqrt(lasting + passing);
    processor.estimate.df =
        uncertainty > 0 ? pow(lasting + passing, 2) / uncertainty : span->first->entry.estimate.df;
    return processor;
}

static int sittings_by_seed(const void *a, const void *b)
{
    return by_seed(&((const struct sitting *)a)->entry, &((const struct sitting *)b)->entry);
}

/* Over all ordered pairs of processors. It leaves the sittings in another order. */
static double summed_covariance(struct sittings *sittings)
{
    qsort(sittings->items, sittings->count, sizeof(struct sitting), sittings_by_seed);
    double sum = 0, before = 0;
    for (size_t i = 1; i < sittings->count; i++) {
        const struct sitting *own = &sittings->items[i], *last = own - 1;
        before = share_layouts(&last->entry, &own->entry) ? before + last->share : 0;
        sum += 2 * own->share * before;
    }
    return sum;
}

static double typical_error(const struct pool *pool)
{
    AUTO_FREE double *errors = xcalloc(pool->count, sizeof(double));
    for (size_t i = 0; i < pool->count; i++)
        errors[i] = pool->entries[i].estimate.error;
    return numeric_median(errors, pool->count);
}

void sittings_settle(struct pool *pools, size_t count, double *study_variances)
{
    AUTO_FREE struct sittings *all = xcalloc(count, sizeof(*all));
    double all_df = 0;
    for (size_t i = 0; i < count; i++) {
        all[i] = sittings_of(&pools[i]);
        all[i].variance = variance_between(&all[i], 1);
        all_df += all[i].df;
    }
    double common = count > 1 ? variance_between(all, count) : 0;
    for (size_t i = 0; i < count; i++) {
        struct pool *pool = &pools[i];
        double variance = fmax(fmax(all[i].variance, common), pool->least_sitting_variance),
               df = fmax(all[i].df + fmin(all_df - all[i].df, MAX_LENT_DF), 1);
        pool->common_sitting_variance = common;
        for (struct span span = {0}; next_span(&span, &all[i], variance);)
            *ARRAY_PUSH(pool->processors, pool->processor_count) =
                processor_of(&span, variance, df);
        if (pool->processor_count > 1)
            pool->covariance = summed_covariance(&all[i]) /
                               (double)(pool->processor_count * (pool->processor_count - 1));
        study_variances[i] = pow(typical_error(pool), 2) + variance;
        free(all[i].items);
    }
}
