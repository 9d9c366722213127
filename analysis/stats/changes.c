#include "analysis/stats/changes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/mem.h"
#include "analysis/stats/numeric.h"

enum { LOOK_BACK = 40, YOUNG_NIGHTS = 3, PRIOR_NIGHTS = 5 };
/* What a short history is assumed to scatter by, until it shows otherwise. */
static const double prior_spread = 0.0025;
/* A known change draws a change point to its night if the fit is worse by at most this, in z
 * squared. */
static const double mark_bonus = 6;

/* From the differences between successive nights, which a step disturbs only once. */
static double find_spread(const struct night *nights, size_t count)
{
    double variance = prior_spread * prior_spread;
    for (int pass = 0; pass < 8; pass++) {
        double sum = PRIOR_NIGHTS * prior_spread * prior_spread, kept = PRIOR_NIGHTS;
        for (size_t i = 1; i < count; i++) {
            double half_square = pow(nights[i].value - nights[i - 1].value, 2) / 2;
            double own = (pow(nights[i].error, 2) + pow(nights[i - 1].error, 2)) / 2;
            /* A night with a wide interval says little about the spread. */
            double weight =
                fmin(1, pow(4 * (variance + pow(prior_spread, 2)) / (own + variance), 2));
            if (half_square <= 3.5 * 3.5 * (own + variance)) {
                sum += weight * (half_square - own);
                kept += weight;
            }
        }
        variance = fmax(sum / kept, 1e-8);
    }
    return sqrt(variance);
}

struct search {
    const struct night *nights;
    double *weights; /* running sums, like the next */
    double *moments;
    double min_step;
};

struct sums {
    double weight, moment;
};

static struct sums sums_of(const struct search *search, size_t start, size_t end)
{
    return (struct sums){search->weights[end] - search->weights[start],
                         search->moments[end] - search->moments[start]};
}

static double step_of(struct sums before, struct sums after)
{
    return after.moment / after.weight - before.moment / before.weight;
}

static double z_of(struct sums before, struct sums after)
{
    return step_of(before, after) / sqrt(1 / before.weight + 1 / after.weight);
}

/* Whether the step at @split is large, and does not rest on one wild night. */
static bool holds(const struct search *search, size_t start, size_t split, size_t end,
                  double threshold)
{
    struct sums before = sums_of(search, start, split), after = sums_of(search, split, end);
    double z = z_of(before, after);
    if (fabs(z) < threshold || fabs(step_of(before, after)) < search->min_step)
        return false;
    for (size_t i = start; i < end; i++) {
        struct sums night = sums_of(search, i, i + 1), own = i < split ? before : after;
        struct sums rest = {own.weight - night.weight, own.moment - night.moment};
        bool alone = (i < split ? split - start : end - split) == 1;
        if (alone ? !search->nights[split].marked
                  : copysign(1, z) * (i < split ? z_of(rest, after) : z_of(before, rest)) <
                        0.7 * threshold)
            return false;
    }
    return true;
}

/* The best place from @first on to split the nights from @start to @end; 0 if there is none. */
static size_t best_split(const struct search *search, size_t start, size_t first, size_t end)
{
    size_t best = 0;
    double highest = -1;
    for (size_t split = MAX(first, start + 1); split < end; split++) {
        struct sums before = sums_of(search, start, split), after = sums_of(search, split, end);
        double step = step_of(before, after);
        double score = step * step * before.weight * after.weight / (before.weight + after.weight) +
                       mark_bonus * search->nights[split].marked;
        if (score > highest) {
            highest = score;
            best = split;
        }
    }
    return best;
}

/* Later nights can move a change point, or show that it was none. A false one would alarm for as
 * many nights as it is old, so the threshold rises with its age. */
static void revise(struct levels *levels, const struct search *search, size_t count, double alpha)
{
    for (size_t i = 1; i < levels->count;) {
        struct level *before = &levels->items[i - 1], *after = &levels->items[i];
        before->end = after->start = best_split(search, before->start, 0, after->end);
        double age = fmax(1, (double)(count - after->start) / YOUNG_NIGHTS);
        if (holds(search, before->start, after->start, after->end,
                  numeric_t(levels->df, alpha / (age * age)))) {
            i++;
            continue;
        }
        before->end = after->end;
        memmove(after, after + 1, (--levels->count - i) * sizeof(*after));
        i -= i > 1;
    }
}

struct levels changes_find(const struct night *nights, size_t count, double alpha, double min_step)
{
    /* Successive differences are worth about two thirds of their number. */
    struct levels levels = {.spread = find_spread(nights, count),
                            .df = 2 * PRIOR_NIGHTS + 2 * (double)count / 3};
    AUTO_FREE double *weights = xcalloc(count + 1, sizeof(double));
    AUTO_FREE double *moments = xcalloc(count + 1, sizeof(double));
    struct search search = {nights, weights, moments, min_step};
    for (size_t i = 0; i < count; i++) {
        double weight = 1 / (pow(nights[i].error, 2) + pow(levels.spread, 2));
        weights[i + 1] = weights[i] + weight;
        moments[i + 1] = moments[i] + weight * nights[i].value;
    }
    double threshold = numeric_t(levels.df, alpha);
    for (size_t end = 1; end <= count; end++) {
        struct level *last =
            levels.count ? &levels.items[levels.count - 1] : ARRAY_PUSH(levels.items, levels.count);
        size_t split = best_split(&search, last->start, end > LOOK_BACK ? end - LOOK_BACK : 0, end);
        last->end = split && holds(&search, last->start, split, end, threshold) ? split : end;
        if (last->end < end)
            *ARRAY_PUSH(levels.items, levels.count) = (struct level){.start = split, .end = end};
    }
    revise(&levels, &search, count, alpha);
    for (size_t i = 0; i < levels.count; i++) {
        struct sums sums = sums_of(&search, levels.items[i].start, levels.items[i].end);
        levels.items[i].value = sums.moment / sums.weight;
        levels.items[i].error = 1 / sqrt(sums.weight);
    }
    return levels;
}

void levels_release(struct levels *levels)
{
    free(levels->items);
}
