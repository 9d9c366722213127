/* Whole checks, measured as the harness does: the workloads take turns on layouts, share the time,
 * and end by analysis/stopping/stopping.h. Each side gets the noise of recorded pairs. */
#include "analysis/check/gate.h"

#include <math.h>

#include "analysis/stopping/stopping.h"
#include "tests/unit/support.h"

enum { MOST_WORKLOADS = 4 };
/* What is left of two minutes for pairs, after warming up and with room for sampling. */
static const double pairs_s = 90;

struct world {
    const char *name;
    size_t workloads;
    double pair_s; /* on two cores, with the relinks */
    bool sequential;
    double noise_scale;
    /* What the change adds to the first workload, without and with frames. */
    double omit_pct, fp_pct;
};

struct outcome {
    bool failed, settled;
    double seconds;
    struct gate first;
};

static void add_pair(struct workload_record *record, const double *effects_pct,
                     const struct world *world, const struct numbers *noise, struct rng *rng,
                     uint64_t seed)
{
    struct series *series = &record->series;
    struct pair pair = {.layout = (uint32_t)series->count + 1};
    draws_order(pair.order, CHANGE_SIDES, seed, series->count);
    series_add_pair(series, &pair);
    size_t half = noise->count / 2;
    for (size_t side = 0; side < CHANGE_SIDES; side++) {
        /* A recorded pair has the noise of two sides. */
        double luck = noise->items[(world->sequential ? 0 : half) + rng_below(rng, half)] *
                      (rng_below(rng, 2) ? M_SQRT1_2 : -M_SQRT1_2) * world->noise_scale;
        series_set(series, series->count - 1, "cpu_time", side,
                   1e8 * (side % 2 ? 1.015 : 1) * (1 + effects_pct[side] / 100) * exp(luck));
    }
    series->spent_s += world->pair_s;
}

static void measure(struct study *study, const struct world *world, const struct numbers *noise,
                    struct rng *rng)
{
    AUTO(stopping) stopping = stopping_for(study, study->targets);
    const double pair_s[MOST_WORKLOADS] = {world->pair_s, world->pair_s, world->pair_s,
                                           world->pair_s};
    uint64_t seed = rng_below(rng, UINT32_MAX);
    for (size_t live = world->workloads; live;)
        for (size_t w = 0; w < world->workloads; w++) {
            struct workload_record *record = &study->targets->workloads[w];
            const double effects_pct[] = {0, 0, w ? 0 : world->omit_pct, w ? 0 : world->fp_pct};
            struct stopping_review review;
            if (!workload_is_live(record))
                continue;
            add_pair(record, effects_pct, world, noise, rng, seed + w);
            if (stopping_review(&stopping, &study->plan, w, pair_s, &review) && review.stop) {
                record->state = WORKLOAD_DONE;
                record->stopped_by = review.stop;
                live--;
            }
        }
}

static struct outcome check_once(const struct world *world, const struct numbers *noise,
                                 struct rng *rng)
{
    struct side_facts facts[CHANGE_SIDES] = {0};
    struct workload_record workloads[MOST_WORKLOADS];
    for (size_t w = 0; w < world->workloads; w++)
        workloads[w] = (struct workload_record){.state = WORKLOAD_MEASURING,
                                                .primary = "cpu_time",
                                                .pairs_per_layout = 1,
                                                .series.sides = CHANGE_SIDES};
    struct code_change change = {.max_slowdown_pct = 2, .workloads = world->workloads};
    struct target_record target = {.workloads = workloads, .workload_count = world->workloads};
    struct study study = {.plan = {.variants.count = CHANGE_SIDES,
                                   .sides = facts,
                                   .side_count = CHANGE_SIDES,
                                   .change = &change,
                                   .precision_pct = NAN,
                                   .time_limit_s = pairs_s / (double)world->workloads,
                                   .margin_pct = 1},
                          .targets = &target,
                          .target_count = 1};
    measure(&study, world, noise, rng);
    struct outcome outcome = {.settled = true, .first = gate_of(&study.plan, workloads)};
    for (size_t w = 0; w < world->workloads; w++) {
        enum standing worst = gate_of(&study.plan, &workloads[w]).worst;
        outcome.failed |= standing_fails(worst);
        outcome.settled &= worst == STANDING_WITHIN;
        outcome.seconds += workloads[w].series.spent_s;
        series_release(&workloads[w].series);
    }
    return outcome;
}

/* In percent of the checks, and the mean of their seconds. */
struct rates {
    double failed, settled, covered, seconds;
};

static struct rates simulate(struct world world, double omit_pct, double fp_pct, size_t checks)
{
    AUTO(numbers) noise = recorded_noise();
    struct rng rng = {rng_derive(1, world.name, (uint64_t)(100 * (omit_pct + 10 * fp_pct)))};
    world.omit_pct = omit_pct;
    world.fp_pct = fp_pct;
    double time_pct = 100 * (sqrt((1 + omit_pct / 100) * (1 + fp_pct / 100)) - 1),
           share = 100 / (double)checks;
    struct rates rates = {0};
    for (size_t i = 0; i < checks; i++) {
        struct outcome outcome = check_once(&world, &noise, &rng);
        const struct interval *time = &outcome.first.intervals[GATE_TIME];
        assert_true(outcome.seconds < pairs_s + MOST_WORKLOADS * world.pair_s);
        rates.failed += share * outcome.failed;
        rates.settled += share * outcome.settled;
        rates.covered += share * (time->low_pct <= time_pct && time_pct <= time->high_pct);
        rates.seconds += outcome.seconds / (double)checks;
    }
    print_message("%s, %+g%% without frames and %+g%% with: %.1f%% fail, %.1f%% pass for certain, "
                  "%.1f%% cover; %.0f s\n",
                  world.name, omit_pct, fp_pct, rates.failed, rates.settled, rates.covered,
                  rates.seconds);
    return rates;
}

static const struct world usual[] = {
    {"one workload of 60 ms", 1, 0.2, false, .noise_scale = 1},
    {"four workloads of 60 ms", 4, 0.2, false, .noise_scale = 1},
    {"one workload of 400 ms", 1, 0.9, false, .noise_scale = 1},
    {"one sequential workload of 60 ms", 1, 0.2, true, .noise_scale = 1},
};
static const struct world noisy = {"four times the sequential noise", 2, 0.9, true,
                                   .noise_scale = 4};

enum { CHECKS = 1000 };

TEST(a_slowdown_of_three_percent_fails_19_times_in_20)
{
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        struct rates rates = simulate(usual[i], 3, 3, CHECKS);
        assert_true(rates.failed >= 95);
        assert_true(rates.covered >= 95);
    }
}

TEST(a_harmless_change_passes_49_times_in_50)
{
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        struct rates rates = simulate(usual[i], 0, 0, CHECKS);
        assert_true(rates.failed <= 2);
        assert_true(rates.covered >= 95);
    }
}

TEST(frames_that_cost_three_points_more_fail_19_times_in_20)
{
    assert_true(simulate(usual[0], 0, 3, CHECKS).failed >= 95);
}

TEST(half_the_limit_passes_and_the_limit_is_seldom_excluded)
{
    assert_true(simulate(usual[0], 1, 1, CHECKS).failed <= 2);
    assert_true(simulate(usual[0], 2, 2, CHECKS).settled <= 2.5);
}

TEST(a_noisy_host_neither_cries_wolf_nor_clears_a_slowdown)
{
    assert_true(simulate(noisy, 0, 0, CHECKS).failed <= 2);
    assert_true(simulate(noisy, 3, 3, CHECKS).settled <= 1);
}

TEST(the_figures_come_from_all_four_sides)
{
    AUTO(numbers) noise = recorded_noise();
    const struct world world = {"quiet", 1, 0.2, false, 1e-3, .omit_pct = 10, .fp_pct = 21};
    struct outcome outcome = check_once(&world, &noise, &(struct rng){1});
    assert_near(outcome.first.intervals[GATE_TIME].change_pct, 100 * (sqrt(1.1 * 1.21) - 1), 0.01);
    assert_near(outcome.first.intervals[GATE_OVERHEAD].change_pct, 10, 0.01);
    assert_int_equal(outcome.first.units, 16);
}

TEST(a_clear_answer_takes_seconds)
{
    assert_true(simulate(usual[0], -3, -3, 5).seconds < 15);
    assert_true(simulate(usual[1], 10, 10, 5).seconds < 20);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_figures_come_from_all_four_sides),
        cmocka_unit_test(a_clear_answer_takes_seconds),
    };
    const struct CMUnitTest simulations[] = {
        cmocka_unit_test(a_slowdown_of_three_percent_fails_19_times_in_20),
        cmocka_unit_test(a_harmless_change_passes_49_times_in_50),
        cmocka_unit_test(frames_that_cost_three_points_more_fail_19_times_in_20),
        cmocka_unit_test(half_the_limit_passes_and_the_limit_is_seldom_excluded),
        cmocka_unit_test(a_noisy_host_neither_cries_wolf_nor_clears_a_slowdown),
    };
    if (wants_simulations(argc, argv))
        return cmocka_run_group_tests(simulations, NULL, NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
