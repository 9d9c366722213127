#include "analysis/stats/pool.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/stats/numeric.h"

/* These are chosen to pass the simulations in tests/unit/stats/pool_test.c. */
enum {
    MAX_BORROWED_DF = 4, /* from the other pools */
    PUBLISHED_DF = 15,   /* what the published spread between studies counts for */
    ENOUGH_OWN_DF = 8,   /* a study with fewer borrows the rest from its replicates */
    /* Multiples of a standard deviation: */
    HIDDEN_BY_ERROR = 2,  /* the spread that two studies' errors may hide */
    ABOVE_BOUND = 4,      /* how far the estimate of a spread may exceed its lower bound */
    UNDERSTATED = 2,      /* how far two studies may understate a spread that they show */
    BEYOND_PUBLISHED = 3, /* how far a spread that is not seen may exceed the published one */
};
/* So that an estimate without any error has a weight. */
static const double least_variance = 1e-20;

/* One independent draw of layouts: the studies on a processor that have the same seed. */
struct draw {
    struct pool_entry entry;
    size_t entries;
    double share; /* of its processor's error */
};

struct draws {
    struct draw *items; /* by processor */
    size_t count;
    double df; /* that their scatter within processors has */
};

static double weight_of(const struct estimate *estimate, double variance)
{
    return 1 / (estimate->error * estimate->error + variance + least_variance);
}

static int by_seed(const struct pool_entry *a, const struct pool_entry *b)
{
    return a->seeded != b->seeded ? a->seeded - b->seeded : COMPARE(a->seed, b->seed);
}

static int by_processor(const void *left, const void *right)
{
    const struct pool_entry *a = left, *b = right;
    int order = strverscmp(a->processor, b->processor);
    order = order ? order : by_seed(a, b);
    return order ? order : COMPARE(a->estimate.value, b->estimate.value);
}

/* A few pairs can look far more precise than they are. For the degrees of freedom that a study
 * lacks, its units are taken to scatter twice as much as those of the fullest replicate, or as they
 * do themselves if that is more. */
static void steady_errors(struct pool *pool)
{
    struct estimate fullest = {0};
    for (size_t i = 0; i < pool->count; i++)
        if (pool->entries[i].estimate.df > fullest.df)
            fullest = pool->entries[i].estimate;
    for (size_t i = 0; fullest.df >= ENOUGH_OWN_DF && i < pool->count; i++) {
        struct estimate *own = &pool->entries[i].estimate;
        if (own->df >= ENOUGH_OWN_DF || own->pooled || pool->entries[i].joined || !own->units)
            continue;
        double seen = own->error * own->error, share = own->df / ENOUGH_OWN_DF,
               assumed = pow(2 * fullest.error, 2) * (double)fullest.units / (double)own->units;
        own->error = sqrt(share * seen + (1 - share) * fmax(seen, assumed));
        own->df = ENOUGH_OWN_DF;
    }
}

bool pool_share_layouts(const struct pool_entry *a, const struct pool_entry *b)
{
    return a->seeded && !by_seed(a, b);
}

/* Their errors are taken to move together wholly, and so do not average out. */
static struct draw join(const struct pool_entry *entries, size_t count)
{
    struct draw draw = {.entry = *entries, .entries = count};
    struct estimate *joint = &draw.entry.estimate;
    if (count == 1)
        return draw;
    *joint = (struct estimate){0};
    double weights = 0, heaviest = 0, squares = 0, uncertainty = 0;
    for (size_t i = 0; i < count; i++) {
        weights += weight_of(&entries[i].estimate, 0);
        heaviest = fmax(heaviest, weight_of(&entries[i].estimate, 0));
    }
    for (size_t i = 0; i < count; i++) {
        const struct estimate *own = &entries[i].estimate;
        estimate_tally(joint, own);
        joint->value += own->value * weight_of(own, 0) / weights;
        joint->error += own->error * weight_of(own, 0) / weights;
        uncertainty += weight_of(own, 0) / weights / own->df;
    }
    joint->df = 1 / uncertainty;
    for (size_t i = 0; i < count; i++)
        squares += pow(entries[i].estimate.value - joint->value, 2) *
                   weight_of(&entries[i].estimate, 0) / weights;
    /* Where one study has nearly all the weight, the scatter is the others' noise. */
    squares *= fmin(2 * (1 - heaviest / weights), 1);
    joint->error = fmax(joint->error, sqrt(squares * (double)count / (double)(count - 1)));
    return draw;
}

static struct draws draws_of(struct pool *pool)
{
    struct draws draws = {.items = xcalloc(pool->count, sizeof(struct draw))};
    const struct pool_entry *entries = pool->entries;
    array_sort(pool->entries, pool->count, sizeof(*entries), by_processor);
    steady_errors(pool);
    for (size_t start = 0, end = 1; start < pool->count; start = end++) {
        while (end < pool->count && !strcmp(entries[end].processor, entries[start].processor) &&
               pool_share_layouts(&entries[start], &entries[end]))
            end++;
        draws.df += start && !strcmp(entries[start - 1].processor, entries[start].processor);
        draws.items[draws.count++] = join(entries + start, end - start);
    }
    return draws;
}

/* The draws of one processor. */
struct processor_draws {
    struct draw *first, *end;
    double weights, mean;
};

/* Moves @own on to the next processor, and weighs its draws for a @variance between them. */
static bool next_processor(struct processor_draws *own, const struct draws *draws, double variance)
{
    struct draw *first = own->end ? own->end : draws->items;
    *own = (struct processor_draws){.first = first, .end = first};
    for (; own->end < draws->items + draws->count &&
           !strcmp(own->end->entry.processor, first->entry.processor);
         own->end++) {
        double weight = weight_of(&own->end->entry.estimate, variance);
        own->weights += weight;
        own->mean += (own->end->entry.estimate.value - own->mean) * (weight / own->weights);
    }
    return own->end > first;
}

static double cochran_q(const struct draws *draws, double variance)
{
    double q = 0;
    for (struct processor_draws own = {0}; next_processor(&own, draws, variance);)
        for (const struct draw *at = own.first; at < own.end; at++)
            q += weight_of(&at->entry.estimate, variance) *
                 pow(at->entry.estimate.value - own.mean, 2);
    return q;
}

/* By how much the scatter exceeds what @variance explains. Among several pools, each counts for at
 * most three standard deviations, so that one outlier does not speak for the rest. */
static double excess(const struct draws *all, size_t count, double variance)
{
    double sum = 0;
    for (const struct draws *own = all; own < all + count; own++)
        if (own->df > 0)
            sum += fmin(cochran_q(own, variance) - own->df, 3 * sqrt(2 * own->df));
    return sum;
}

/* The variance between studies that leaves an excess of @chance. With 0 it is Paule and Mandel's.
 */
static double variance_leaving(const struct draws *all, size_t count, double chance)
{
    if (!(excess(all, count, 0) > chance))
        return 0;
    double low = 1e-16, high = 1e4;
    for (int step = 0; step < 40; step++) {
        double middle = sqrt(low * high);
        *(excess(all, count, middle) > chance ? &low : &high) = middle;
    }
    return high;
}

/* The 95% point of chi-squared, by Wilson and Hilferty's approximation. */
static double chi_squared_95(double df)
{
    double variance = 2 / (9 * df);
    return df * pow(1 - variance + numeric_normal_quantile(0.95) * sqrt(variance), 3);
}

/* The variance between studies that their scatter shows. Paule and Mandel's estimate alone would
 * read the bad luck of one noisy study as a spread of them all. So it is held to a multiple of its
 * lower 95% bound, which is zero while the studies pass Cochran's test. */
static double variance_between(const struct draws *all, size_t count)
{
    double df = 0;
    for (size_t i = 0; i < count; i++)
        df += all[i].df;
    double least = df > 0 ? variance_leaving(all, count, chi_squared_95(df) - df) : 0;
    return least > 0 ? fmin(variance_leaving(all, count, 0), pow(ABOVE_BOUND, 2) * least) : 0;
}

/* What is known of the variance between one pool's studies. */
struct between {
    double seen;
    double df;      /* behind that */
    double ceiling; /* on what may be unseen */
};

/* The variance that one processor's studies may have without showing it. Their errors can hide
 * some, but a study that is much noisier than the best one counts for little and so hides little.
 * And a spread that they do show may be larger than it looks. */
static double unseen_variance(const struct processor_draws *all, const struct between *between)
{
    if (all->end - all->first < 2)
        return 0;
    double best = INFINITY, second = INFINITY;
    for (const struct draw *at = all->first; at < all->end; at++) {
        double variance = pow(at->entry.estimate.error, 2);
        second = fmin(second, fmax(best, variance));
        best = fmin(best, variance);
    }
    double hidden = pow(HIDDEN_BY_ERROR, 2) * best * best / (second + least_variance) *
                    sqrt((double)(all->end - all->first - 1));
    return fmin(hidden / between->df + pow(UNDERSTATED / between->df, 2) * between->seen,
                between->ceiling);
}

static struct pool_processor processor_of(const struct processor_draws *all,
                                          const struct between *between)
{
    const struct pool_entry *only = &all->first->entry;
    if (only->joined) {
        all->first->share = only->estimate.error;
        return (struct pool_processor){only->processor, only->joined, only->estimate};
    }
    double unseen = unseen_variance(all, between), weights = 0;
    for (const struct draw *at = all->first; at < all->end; at++)
        weights += weight_of(&at->entry.estimate, between->seen + unseen);
    struct pool_processor processor = {.name = all->first->entry.processor,
                                       .estimate = {.pooled = between->seen > 0}};
    struct estimate *mean = &processor.estimate;
    double squares = 0, variance = 0, uncertainty = 0;
    for (struct draw *at = all->first; at < all->end; at++) {
        const struct estimate *own = &at->entry.estimate;
        double weight = weight_of(own, between->seen + unseen) / weights;
        at->share = weight * own->error;
        processor.entries += at->entries;
        estimate_tally(mean, own);
        mean->value += weight * own->value;
        squares += weight * weight;
        variance += at->share * at->share;
        uncertainty += pow(at->share, 4) / own->df;
    }
    variance += squares * (between->seen + unseen);
    uncertainty += pow(squares * between->seen, 2) / (between->df + PUBLISHED_DF);
    /* Where the studies agree, more pairs would shrink what their errors can hide. */
    mean->lasting = mean->pooled ? sqrt(squares * (between->seen + unseen)) : 0;
    mean->error = sqrt(variance);
    mean->df = uncertainty > 0 ? variance * variance / uncertainty : all->first->entry.estimate.df;
    return processor;
}

static int draws_by_seed(const void *a, const void *b)
{
    return by_seed(&((const struct draw *)a)->entry, &((const struct draw *)b)->entry);
}

/* Over all ordered pairs of processors. It leaves the draws in another order. */
static double summed_covariance(struct draws *draws)
{
    qsort(draws->items, draws->count, sizeof(struct draw), draws_by_seed);
    double sum = 0, before = 0;
    for (size_t i = 1; i < draws->count; i++) {
        const struct draw *own = &draws->items[i], *last = own - 1;
        before = pool_share_layouts(&last->entry, &own->entry) ? before + last->share : 0;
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

/* Sets the processors and the covariance of each of the @count pools, and in @study_variances that
 * of one typical study about its processor's value. */
static void settle_processors(struct pool *pools, size_t count, double *study_variances)
{
    AUTO_FREE struct draws *all = xcalloc(count, sizeof(*all));
    double all_df = 0;
    for (size_t i = 0; i < count; i++) {
        all[i] = draws_of(&pools[i]);
        all_df += all[i].df;
    }
    double common = count > 1 ? variance_between(all, count) : 0;
    for (size_t i = 0; i < count; i++) {
        struct pool *pool = &pools[i];
        const struct between between = {
            fmax(fmax(variance_between(&all[i], 1), common), pool->least_study_variance),
            fmax(all[i].df + fmin(all_df - all[i].df, MAX_BORROWED_DF), 1),
            pool->unlike_published
                ? INFINITY
                : pow(BEYOND_PUBLISHED * PUBLISHED_STUDY_SPREAD, 2) / fmax(all_df, 1)};
        pool->common_study_variance = common;
        for (struct processor_draws own = {0}; next_processor(&own, &all[i], 0);)
            *ARRAY_PUSH(pool->processors, pool->processor_count) = processor_of(&own, &between);
        if (pool->processor_count > 1)
            pool->covariance = summed_covariance(&all[i]) /
                               (double)(pool->processor_count * (pool->processor_count - 1));
        study_variances[i] = pow(typical_error(pool), 2) + between.seen;
        free(all[i].items);
    }
}

/* A pool with fewer degrees of freedom than these borrows the rest. */
enum { ENOUGH_DF = 3 };
/* Below 5%, so that the range still holds 93% or more where processors have heavy tails. */
static const double prediction_alpha = 0.04;

/* How one pool's processors scatter, all as variances. */
struct scatter {
    struct pool *pool;
    double errors; /* the mean of their own */
    double least;  /* what those would show alone */
    double seen;   /* no less than that */
    double study;  /* of one study about its processor's value */
};

void pool_add(struct pool *pool, struct pool_entry entry)
{
    entry.estimate.influences = NULL;
    *ARRAY_PUSH(pool->entries, pool->count) = entry;
}

bool pool_has_processor(const struct pool *pool, const char *processor)
{
    for (size_t i = 0; i < pool->count; i++)
        if (!strcmp(pool->entries[i].processor, processor))
            return true;
    return false;
}

static struct scatter take_mean(struct pool *pool, double study_variance)
{
    struct scatter scatter = {.pool = pool, .study = study_variance};
    double count = (double)pool->processor_count, passing = 0;
    AUTO_FREE double *values = xcalloc(pool->processor_count, sizeof(double));
    pool->mean = (struct estimate){.df = count - 1, .pooled = true};
    for (size_t i = 0; i < pool->processor_count; i++) {
        const struct estimate *own = &pool->processors[i].estimate;
        estimate_tally(&pool->mean, own);
        values[i] = own->value;
        pool->mean.value += own->value / count;
        scatter.errors += own->error * own->error / count;
        passing += (own->error * own->error - own->lasting * own->lasting) / count;
    }
    scatter.least = fmax(scatter.errors - pool->covariance, 0);
    scatter.seen = fmax(numeric_variance(values, pool->processor_count), scatter.least);
    pool->mean.lasting = sqrt(fmax(scatter.seen + pool->covariance - passing, 0) / count);
    return scatter;
}

static int by_processors(const void *left, const void *right)
{
    const struct pool *a = ((const struct scatter *)left)->pool,
                      *b = ((const struct scatter *)right)->pool;
    int order = COMPARE(a->processor_count, b->processor_count);
    for (size_t i = 0; !order && i < a->processor_count; i++)
        order = strcmp(a->processors[i].name, b->processors[i].name);
    return order;
}

/* The part of the scatter that moves a whole @family at once. No number of pools tells more about
 * it than the processors' own degrees of freedom do. */
static double common_variance(const struct scatter *family, size_t size)
{
    size_t processors = family->pool->processor_count;
    AUTO_FREE double *means = xcalloc(processors, sizeof(double));
    double least = 0;
    for (const struct scatter *own = family; own < family + size; own++) {
        least += own->least / (double)(size * size);
        for (size_t i = 0; i < processors; i++)
            means[i] += own->pool->processors[i].estimate.value / (double)size;
    }
    return fmax(numeric_variance(means, processors), least);
}

/* Banerjee's multiple for a variance of which the @share has @df, and the rest @borrowed more. */
static double multiple(double alpha, double df, double borrowed, double share)
{
    return sqrt(share * pow(numeric_t(df, alpha), 2) +
                (1 - share) * pow(numeric_t(df + borrowed, alpha), 2));
}

static struct interval range_of(const struct estimate *estimate, double alpha, double multiple)
{
    return interval_around(estimate->value,
                           estimate_reach(estimate, multiple * estimate->error, alpha));
}

/* Student's t on one degree of freedom allows for a spread hundreds of times that seen. This is the
 * most that processors are taken to vary, if they are seen to have that @variance. */
static double variance_ceiling(const struct pool *pool, double variance)
{
    return pool->unlike_published
               ? INFINITY
               : pow(BEYOND_PUBLISHED * PUBLISHED_PROCESSOR_SPREAD, 2) + 2 * variance;
}

/* A @family is the pools that have the same processors. */
static void set_ranges(const struct scatter *family, size_t size)
{
    double count = (double)family->pool->processor_count, df = count - 1,
           borrowed = fmax(ENOUGH_DF - df, 0), common = common_variance(family, size), typical = 0;
    for (size_t i = 0; i < size; i++)
        typical += family[i].seen / (double)size;
    for (const struct scatter *own = family; own < family + size; own++) {
        struct pool *pool = own->pool;
        double variance = fmax(own->seen, (borrowed * typical + df * own->seen) / (borrowed + df)),
               share = variance > common ? common / variance : 1;
        double ceiling = variance_ceiling(pool, variance), alpha = estimate_alpha(&pool->mean);
        pool->mean.error = sqrt(variance / count + pool->covariance);
        pool->mean.error_ceiling = sqrt(ceiling / count + 2 * pool->covariance);
        pool->interval = range_of(&pool->mean, alpha, multiple(alpha, df, borrowed, share));
        struct estimate another = pool->mean;
        double rest = pool->covariance + fmax(own->study - own->errors, 0);
        another.error = hypot(another.error, sqrt(variance + rest));
        another.error_ceiling = hypot(another.error_ceiling, sqrt(ceiling + 2 * rest));
        alpha = prediction_alpha / (double)(pool->mean.others + 1);
        pool->prediction = range_of(&another, alpha, multiple(alpha, df, borrowed, share));
    }
}

void pools_settle(struct pool *pools, size_t count)
{
    AUTO_FREE double *study_variances = xcalloc(count, sizeof(double));
    AUTO_FREE struct scatter *scatters = xcalloc(count, sizeof(*scatters));
    size_t spread = 0;
    settle_processors(pools, count, study_variances);
    for (size_t i = 0; i < count; i++) {
        struct pool *pool = &pools[i];
        pool->prediction = NO_INTERVAL;
        if (pool->processor_count > 1) {
            scatters[spread++] = take_mean(pool, study_variances[i]);
            continue;
        }
        pool->mean = pool->processor_count ? pool->processors[0].estimate : NO_ESTIMATE;
        pool->interval = estimate_interval(&pool->mean);
    }
    qsort(scatters, spread, sizeof(*scatters), by_processors);
    for (size_t start = 0, end = 1; start < spread; start = end++) {
        while (end < spread && !by_processors(&scatters[start], &scatters[end]))
            end++;
        set_ranges(scatters + start, end - start);
    }
}

void pool_release(struct pool *pool)
{
    free(pool->entries);
    free(pool->processors);
    *pool = (struct pool){0};
}
