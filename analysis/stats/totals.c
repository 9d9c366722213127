#include "analysis/stats/totals.h"

#include <math.h>

#include "analysis/base/rng.h"

enum { LEAST_FLIPS = 20000, LEAST_HITS = 2 };

/* What each unit's variant took beyond the typical ratio, as a share of the total at that ratio. */
static struct numbers departures(const struct pair_ratio *pairs, size_t count, double typical)
{
    struct numbers units = {0};
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += pairs[i].baseline;
    for (size_t i = 0; i < count; i++) {
        if (!i || pairs[i].unit != pairs[i - 1].unit)
            numbers_add(&units, 0);
        units.items[units.count - 1] +=
            pairs[i].baseline / total * expm1(pairs[i].log_ratio - typical);
    }
    return units;
}

struct totals totals_of(const struct pair_ratio *pairs, size_t count, double typical)
{
    AUTO(numbers) units = departures(pairs, count, typical);
    double gap = log1p(numbers_sum(&units)), squares = 0, lowest = 0;
    for (size_t i = 0; i < units.count; i++) {
        squares += units.items[i] * units.items[i];
        lowest = fmin(lowest, units.items[i]);
    }
    return (struct totals){typical + gap, gap, sqrt(squares), -lowest * (double)units.count};
}

double totals_chance(const struct pair_ratio *pairs, size_t count, double typical, double enough)
{
    AUTO(numbers) units = departures(pairs, count, typical);
    double seen = numbers_sum(&units), direction = seen < 0 ? -1 : 1;
    struct rng rng = {0};
    size_t as_large = 1;
    /* The smallest chance that the flips can show must lie below what is enough. */
    double flips = fmax(LEAST_FLIPS, ceil(LEAST_HITS / enough));
    for (size_t flip = 1; (double)flip < flips && (double)as_large <= enough * flips + 1; flip++) {
        double flipped = 0;
        uint64_t bits = 0;
        for (size_t i = 0; i < units.count; i++, bits >>= 1) {
            bits = i % 64 ? bits : rng_next(&rng);
            flipped += (double)(bits & 1) * units.items[i];
        }
        as_large += direction * flipped <= 0;
    }
    return (double)as_large / flips;
}
