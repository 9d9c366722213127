/* Seeded simulations: how often the 95% interval holds the truth, with the stopping rule on. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/stats/geomean.h"
#include "analysis/stats/numeric.h"
#include "analysis/stats/sequential.h"
#include "tests/unit/support.h"

enum { MAX_PAIRS = 1000, WORKLOADS = 3, TARGETS = 3 };

static const double truth = 0.02, sd = 0.01;
static const size_t sizes[] = {10, 20, 50, 150, 500};

struct world {
    struct rng rng;
    size_t size;
    size_t index; /* of the pair being drawn */
    double sign;  /* +1 if the variant goes first */
    struct numbers recorded;
};

struct scenario {
    double (*noise)(struct world *world); /* centred on zero */
    size_t pairs_per_layout;
    double layout_sd;
};

static double normal(struct world *world)
{
    return sd * draw_normal(&world->rng);
}

/* Student's t with three degrees of freedom. */
static double heavy_tails(struct world *world)
{
    double squares = 0;
    for (int i = 0; i < 3; i++)
        squares += pow(draw_normal(&world->rng), 2);
    return normal(world) / sqrt(squares / 3);
}

/* One run in twenty is slowed, never sped up, by twenty times the noise on average. */
static double spikes(struct world *world)
{
    double delays[2];
    for (int side = 0; side < 2; side++)
        delays[side] = rng_unit(&world->rng) < 0.05 ? -20 * sd * log(rng_unit(&world->rng)) : 0;
    return normal(world) + delays[1] - delays[0];
}

/* The machine slows down all along, so whoever goes second pays, and it gets noisier. */
static double drift(struct world *world)
{
    double progress = fmin((double)world->index / (double)world->size, 1);
    return normal(world) * (0.75 + 0.5 * progress) - world->sign * sd * (0.5 + 0.5 * progress);
}

static double order_effect(struct world *world)
{
    return normal(world) + 3 * sd * world->sign;
}

static double recorded(struct world *world)
{
    return world->recorded.items[rng_below(&world->rng, world->recorded.count)];
}

/* @shared holds each layout's effect on all the workloads of a target. */
static void draw_pairs(struct pair_ratio *pairs, size_t count, struct world *world,
                       const struct scenario *scenario, const double *shared)
{
    double layout = 0;
    for (size_t i = 0; i < count; i++) {
        size_t unit = i / scenario->pairs_per_layout;
        if (i % scenario->pairs_per_layout == 0)
            layout = (shared ? shared[unit] : 0) + scenario->layout_sd * draw_normal(&world->rng);
        world->index = i;
        world->sign = i % 2 ? -world->sign : rng_below(&world->rng, 2) ? 1 : -1;
        pairs[i] = (struct pair_ratio){truth + layout + scenario->noise(world), (uint32_t)unit,
                                       .variant_first = world->sign > 0};
    }
}

/* The precision that takes about the world's size to reach, so that the rule really decides. */
static double typical_precision(struct world *world, const struct scenario *scenario,
                                const double *shared)
{
    struct pair_ratio pairs[MAX_PAIRS];
    double widths[51];
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        draw_pairs(pairs, world->size, world, scenario, shared);
        AUTO(estimate) estimate = estimate_pairs(pairs, world->size);
        sequential_compensate(&estimate);
        widths[i] = estimate_half_width(&estimate);
    }
    return numeric_median(widths, COUNT_OF(widths));
}

/* Measures until the rule says stop or time is up: at twice the size, or at once for 10 pairs. */
static struct estimate study(struct world *world, const struct scenario *scenario,
                             const double *shared, double precision_pct)
{
    struct pair_ratio pairs[MAX_PAIRS];
    size_t limit = world->size < MIN_UNITS_TO_STOP ? world->size : 2 * world->size, count = 0;
    draw_pairs(pairs, limit, world, scenario, shared);
    for (;;) {
        if (++count < limit && !sequential_is_due(count, scenario->pairs_per_layout))
            continue;
        struct estimate estimate = estimate_pairs(pairs, count);
        sequential_compensate(&estimate);
        if (count == limit || sequential_pairs_needed(&estimate, precision_pct) <= (double)count)
            return estimate;
        estimate_release(&estimate);
    }
}

static void draw_shared(double *shared, struct world *world)
{
    for (size_t i = 0; i < 2 * world->size; i++)
        shared[i] = normal(world);
}

static struct estimate target_study(struct world *world, const struct scenario *scenario,
                                    double precision_pct)
{
    double shared[MAX_PAIRS];
    draw_shared(shared, world);
    struct estimate parts[WORKLOADS];
    for (size_t i = 0; i < WORKLOADS; i++)
        parts[i] = study(world, scenario, shared, precision_pct);
    struct estimate mean = geomean_shared(parts, WORKLOADS);
    for (size_t i = 0; i < WORKLOADS; i++)
        estimate_release(&parts[i]);
    return mean;
}

static bool covers(const struct estimate *estimate)
{
    struct interval interval = estimate_interval(estimate);
    return interval.low_pct <= 100 * expm1(truth) && 100 * expm1(truth) <= interval.high_pct;
}

/* Prints the rate, and returns whether it is acceptable. */
static bool judge(const char *level, size_t size, size_t covered, size_t studies)
{
    double rate = 100 * (double)covered / (double)studies;
    print_message(" %s %zu: %.1f", level, size, rate);
    return rate >= 93.5 && rate <= 97.5;
}

static bool check_workloads(struct world *world, const struct scenario *scenario)
{
    size_t studies = world->size > 100 ? 2000 : 6000, covered = 0;
    double precision_pct = typical_precision(world, scenario, NULL);
    for (size_t i = 0; i < studies; i++) {
        AUTO(estimate) estimate = study(world, scenario, NULL, precision_pct);
        covered += covers(&estimate);
    }
    return judge("pairs", world->size, covered, studies);
}

static bool check_means(struct world *world, const struct scenario *scenario)
{
    double shared[MAX_PAIRS];
    draw_shared(shared, world);
    double precision_pct = typical_precision(world, scenario, shared);
    size_t targets = world->size > 100 ? 1500 : 4500, covered = 0, suites_covered = 0;
    AUTO_FREE struct estimate *means = xcalloc(targets, sizeof(*means));
    for (size_t i = 0; i < targets; i++) {
        means[i] = target_study(world, scenario, precision_pct);
        covered += covers(&means[i]);
    }
    /* Suites are drawn from those targets, which gives many more of them for the same work. */
    size_t suites = 4 * targets;
    for (size_t i = 0; i < suites; i++) {
        struct estimate parts[TARGETS];
        for (size_t t = 0; t < TARGETS; t++)
            parts[t] = means[rng_below(&world->rng, targets)];
        struct estimate mean = geomean_independent(parts, TARGETS);
        suites_covered += covers(&mean);
    }
    bool ok = judge("target", world->size, covered, targets);
    return judge("suite", world->size, suites_covered, suites) && ok;
}

static void check(const struct scenario *scenario)
{
    struct world world = {.rng = {2026}};
    world.recorded = recorded_noise();
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        world.size = sizes[i];
        ok &= check_workloads(&world, scenario);
        ok &= check_means(&world, scenario);
        print_message("\n");
    }
    numbers_release(&world.recorded);
    assert_true(ok);
}

TEST(intervals_hold_under_normal_noise)
{
    check(&(struct scenario){normal, 1, 0});
}

TEST(intervals_hold_under_heavy_tails)
{
    check(&(struct scenario){heavy_tails, 1, 0});
}

TEST(intervals_hold_under_one_sided_spikes)
{
    check(&(struct scenario){spikes, 1, 0});
}

TEST(intervals_hold_under_drift)
{
    check(&(struct scenario){drift, 1, 0});
}

TEST(intervals_hold_under_an_order_effect)
{
    check(&(struct scenario){order_effect, 1, 0});
}

TEST(intervals_hold_on_reused_layouts)
{
    check(&(struct scenario){normal, 2, 3 * sd});
}

TEST(intervals_hold_under_recorded_noise)
{
    check(&(struct scenario){recorded, 1, 0});
}

int main(int argc, char **argv)
{
    const struct CMUnitTest simulations[] = {
        cmocka_unit_test(intervals_hold_under_normal_noise),
        cmocka_unit_test(intervals_hold_under_heavy_tails),
        cmocka_unit_test(intervals_hold_under_one_sided_spikes),
        cmocka_unit_test(intervals_hold_under_drift),
        cmocka_unit_test(intervals_hold_under_an_order_effect),
        cmocka_unit_test(intervals_hold_on_reused_layouts),
        cmocka_unit_test(intervals_hold_under_recorded_noise),
    };
    return wants_simulations(argc, argv) ? cmocka_run_group_tests(simulations, NULL, NULL) : 0;
}
