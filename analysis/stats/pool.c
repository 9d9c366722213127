#include "analysis/stats/pool.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/stats/numeric.h"
#include "analysis/stats/sittings.h"

/* A pool with fewer degrees of freedom than these is lent the rest. */
enum { ENOUGH_DF = 3 };
/* Below 5%, so that the range still holds 93% or more where processors have heavy tails. */
static const double elsewhere_alpha = 0.04;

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
    int order =
        (a->processor_count > b->processor_count) - (a->processor_count < b->processor_count);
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

/* Banerjee's multiple for a variance of which the @share has @df, and the rest @lent more. */
static double multiple(double alpha, double df, double lent, double share)
{
    return sqrt(share * pow(numeric_t(df, alpha), 2) +
                (1 - share) * pow(numeric_t(df + lent, alpha), 2));
}

static struct interval range_of(const struct pool *pool, double alpha, double plain_reach)
{
    return interval_around(pool->mean.value, estimate_reach(&pool->mean, plain_reach, alpha));
}

/* A @family is the pools that have the same processors. */
static void set_ranges(const struct scatter *family, size_t size)
{
    double count = (double)family->pool->processor_count, df = count - 1,
           lent = fmax(ENOUGH_DF - df, 0), common = common_variance(family, size), typical = 0;
    for (size_t i = 0; i < size; i++)
        typical += family[i].seen / (double)size;
    for (const struct scatter *own = family; own < family + size; own++) {
        struct pool *pool = own->pool;
        double variance = fmax(own->seen, (lent * typical + df * own->seen) / (lent + df)),
               share = variance > common ? common / variance : 1;
        pool->mean.error = sqrt(variance / count + pool->covariance);
        double alpha = estimate_alpha(&pool->mean);
        pool->interval = range_of(pool, alpha, multiple(alpha, df, lent, share) * pool->mean.error);
        double another = variance + pool->covariance + fmax(own->study - own->errors, 0);
        alpha = elsewhere_alpha / (double)(pool->mean.others + 1);
        pool->elsewhere = range_of(pool, alpha,
                                   multiple(alpha, df, lent, share) *
                                       sqrt(another + pool->mean.error * pool->mean.error));
    }
}

void pools_settle(struct pool *pools, size_t count)
{
    AUTO_FREE double *study_variances = xcalloc(count, sizeof(double));
    AUTO_FREE struct scatter *scatters = xcalloc(count, sizeof(*scatters));
    size_t spread = 0;
    sittings_settle(pools, count, study_variances);
    for (size_t i = 0; i < count; i++) {
        struct pool *pool = &pools[i];
        pool->elsewhere = NO_INTERVAL;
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
