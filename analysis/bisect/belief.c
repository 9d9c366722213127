#include "analysis/bisect/belief.h"

#include <math.h>
#include <stdlib.h>

enum { LEVELS = 32, SCATTERS = 3 };

/* Commits on one side of the change differ a little, as do sittings. How much is not known. */
static const struct {
    double sd, chance;
} scatters[SCATTERS] = {{0.001, 0.6}, {0.0025, 0.3}, {0.006, 0.1}};
/* Beyond this step the scatters and the reach grow with it. */
static const double usual_step = 0.03;
static const double wild_chance = 0.02, wild_reach = 0.06;

/* The log of one measurement's likelihood, by scatter, side of the change and that side's level. */
struct fit {
    double logs[SCATTERS][2][LEVELS];
};

/* What lasts at a commit does not average out over its @sittings. */
static void fit_one(struct fit *fit, const struct measurement *measurement, double sittings,
                    const double *ends)
{
    double step = ends[1] - ends[0], scale = fmax(1, fabs(step) / usual_step);
    for (size_t s = 0; s < SCATTERS; s++) {
        double sd = hypot(measurement->error,
                          sqrt(sittings) * hypot(scale * scatters[s].sd, measurement->luck));
        for (size_t side = 0; side < 2; side++)
            for (size_t i = 0; i < LEVELS; i++) {
                double level = ends[side] + step * (((double)i + 0.5) / LEVELS - 0.5),
                       z = (measurement->value - level) / sd;
                fit->logs[s][side][i] =
                    log((1 - wild_chance) * exp(-z * z / 2) / (sd * sqrt(2 * M_PI)) +
                        wild_chance / (scale * wild_reach));
            }
    }
}

static double log_of_sum(const double *logs, size_t count)
{
    double most = -INFINITY, sum = 0;
    for (size_t i = 0; i < count; i++)
        most = fmax(most, logs[i]);
    for (size_t i = 0; i < count; i++)
        sum += exp(logs[i] - most);
    return most + log(sum);
}

/* Of all measurements, given on which side each lies, over all levels and scatters. */
static double log_likelihood(const struct fit *fits, const bool *is_bad, size_t count)
{
    double by_scatter[SCATTERS];
    for (size_t s = 0; s < SCATTERS; s++) {
        double sums[2][LEVELS] = {0};
        for (size_t m = 0; m < count; m++)
            for (size_t i = 0; i < LEVELS; i++)
                sums[is_bad[m]][i] += fits[m].logs[s][is_bad[m]][i];
        by_scatter[s] =
            log(scatters[s].chance) + log_of_sum(sums[0], LEVELS) + log_of_sum(sums[1], LEVELS);
    }
    return log_of_sum(by_scatter, SCATTERS);
}

void belief_find(double *chances, const struct commits *commits, size_t last,
                 const struct measurement *measurements, size_t count, double good, double bad)
{
    AUTO_FREE struct fit *fits = xcalloc(count, sizeof(*fits));
    AUTO_FREE bool *is_bad = xcalloc(count, sizeof(*is_bad));
    for (size_t m = 0; m < count; m++) {
        double sittings = 0;
        for (size_t i = 0; i < count; i++)
            sittings += measurements[i].commit == measurements[m].commit;
        if (!isnan(measurements[m].value) && commits_hold(commits, last, measurements[m].commit))
            fit_one(&fits[m], &measurements[m], sittings, (const double[]){good, bad});
    }
    /* Neighbours mostly say the same of every measurement. */
    double previous = NAN;
    for (size_t c = 0; c < commits->count; c++) {
        chances[c] = -INFINITY;
        if (!commits->items[c].subject || !commits_hold(commits, last, c))
            continue;
        bool same = !isnan(previous);
        for (size_t m = 0; m < count; m++) {
            bool holds = commits_hold(commits, measurements[m].commit, c);
            same &= holds == is_bad[m];
            is_bad[m] = holds;
        }
        chances[c] = previous = same ? previous : log_likelihood(fits, is_bad, count);
    }
    double all = log_of_sum(chances, commits->count);
    for (size_t c = 0; c < commits->count; c++)
        chances[c] = exp(chances[c] - all);
}

double belief_is_bad(const double *chances, const struct commits *commits, size_t commit)
{
    double chance = 0;
    for (size_t c = 0; c <= commit; c++)
        if (commits_hold(commits, commit, c))
            chance += chances[c];
    return chance;
}

static int by_chance(const void *left, const void *right, void *chances)
{
    size_t a = (size_t) * (const double *)left, b = (size_t) * (const double *)right;
    const double *of = *(const double **)chances;
    return of[a] != of[b] ? (of[a] < of[b]) - (of[a] > of[b]) : (a > b) - (a < b);
}

struct numbers belief_candidates(const double *chances, const struct commits *commits)
{
    struct numbers ranked = {0};
    for (size_t c = 0; c < commits->count; c++)
        if (chances[c] > 0)
            numbers_add(&ranked, (double)c);
    if (ranked.count)
        qsort_r(ranked.items, ranked.count, sizeof(double), by_chance, &chances);
    size_t kept = 0;
    for (double held = 0, last = 0; kept < ranked.count; kept++) {
        double chance = chances[(size_t)ranked.items[kept]];
        if (held >= CANDIDATES_HOLD && chance < last)
            break;
        held += last = chance;
    }
    ranked.count = kept;
    return ranked;
}
