/* Pooled estimates, by example and by seeded simulation. tests/e2e/test_pool_oracle.py sets them
 * against statsmodels. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/stats/numeric.h"
#include "analysis/stats/pool.h"
#include "tests/unit/support.h"

enum { MAX_WORKLOADS = 13, PAIRS = 30 };

static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"};
#define ERROR 0.002
static const double truth = 0.02, error = ERROR;

static struct pool_entry entry_of(size_t processor, uint64_t seed, double value, double own_error)
{
    return (struct pool_entry){
        .processor = names[processor],
        .seeded = true,
        .seed = seed,
        .estimate = {
            .pairs = PAIRS, .units = PAIRS, .value = value, .error = own_error, .df = PAIRS - 1}};
}

static double reach_of(const struct interval *interval)
{
    return (log1p(interval->high_pct / 100) - log1p(interval->low_pct / 100)) / 2;
}

TEST(one_entry_is_its_own_answer_and_says_nothing_of_elsewhere)
{
    AUTO(pool) pool = {0};
    pool_add(&pool, entry_of(0, 1, truth, error));
    pools_settle(&pool, 1);
    assert_near(pool.mean.value, truth, 1e-15);
    assert_near(reach_of(&pool.interval), numeric_t95(PAIRS - 1) * error, 1e-12);
    assert_true(isnan(pool.prediction.low_pct));
}

TEST(a_processor_weighs_the_same_however_many_sittings_it_has)
{
    AUTO(pool) pool = {0};
    for (uint64_t seed = 0; seed < 50; seed++)
        pool_add(&pool, entry_of(0, seed, 0.01, error / 10));
    pool_add(&pool, entry_of(1, 99, 0.03, error));
    pools_settle(&pool, 1);
    assert_near(pool.mean.value, 0.02, 1e-12);
    assert_int_equal(pool.processors[0].entries, 50);
}

TEST(sittings_with_one_seed_narrow_nothing)
{
    for (uint64_t step = 0; step < 2; step++) {
        AUTO(pool) pool = {0};
        for (uint64_t i = 0; i < 4; i++)
            pool_add(&pool, entry_of(0, 1 + step * i, truth, error));
        pools_settle(&pool, 1);
        /* Four studies that agree may still hide a spread, of 2.3 times their variance. */
        assert_near(pool.mean.error, step ? error * sqrt((1 + 4 / sqrt(3)) / 4) : error, 1e-12);
    }
}

TEST(processors_with_one_seed_keep_their_common_error)
{
    AUTO(pool) pool = {0};
    for (size_t processor = 0; processor < 12; processor++)
        pool_add(&pool, entry_of(processor, 1, truth, error));
    pools_settle(&pool, 1);
    assert_near(pool.mean.error, error, 1e-12);
}

TEST(two_processors_that_happen_to_agree_promise_little)
{
    AUTO(pool) pool = {0};
    pool_add(&pool, entry_of(0, 1, truth, error));
    pool_add(&pool, entry_of(1, 2, truth, error));
    pools_settle(&pool, 1);
    assert_true(reach_of(&pool.prediction) > 15 * error);
}

TEST(estimates_without_any_error_give_numbers)
{
    AUTO(pool) pool = {0};
    for (uint64_t i = 0; i < 6; i++)
        pool_add(&pool, entry_of(i % 2, i / 4, 0, 0));
    pools_settle(&pool, 1);
    assert_near(pool.prediction.high_pct, 0, 1e-9);
    assert_near(pool.interval.low_pct, 0, 1e-9);
}

/* Each spread is a scale, in errors of one study. */
struct scenario {
    const char *name;
    size_t workloads;
    double own;      /* between processors, for each workload by itself */
    double common;   /* and for all at once */
    double sittings; /* within a processor, which then has up to three */
    bool heavy;      /* all those are Student's t with three degrees of freedom */
    bool uneven;     /* workloads' own spreads differ up to ninefold, and errors fourfold */
    bool one_seed;   /* four fifths of each error's variance is then the same everywhere */
};

static double draw(struct rng *rng, const struct scenario *scenario)
{
    double squares = 0;
    for (int i = 0; i < 3; i++)
        squares += pow(draw_normal(rng), 2);
    return draw_normal(rng) / (scenario->heavy ? sqrt(squares / 3) : 1);
}

static double own_spread(const struct scenario *scenario, size_t workload)
{
    return error * scenario->own * (scenario->uneven ? pow(3, (double)(workload % 5) / 2 - 1) : 1);
}

/* Errors are known only as well as a study's pairs tell them. */
static double estimated(double known, struct rng *rng)
{
    return known * sqrt(fmax(1 + draw_normal(rng) * sqrt(2.0 / (PAIRS - 1)), 0.1));
}

static void draw_pools(struct pool *pools, const struct scenario *scenario, size_t processors,
                       struct rng *rng)
{
    double systematic_sd[MAX_WORKLOADS], shared = scenario->one_seed ? 0.8 : 0;
    for (size_t w = 0; w < scenario->workloads; w++)
        systematic_sd[w] = sqrt(shared) * draw_normal(rng);
    for (size_t p = 0; p < processors; p++) {
        double shift = error * scenario->common * draw(rng, scenario);
        size_t sittings = scenario->sittings > 0 ? 1 + p % 3 : 1;
        for (size_t w = 0; w < scenario->workloads; w++) {
            double value = truth + shift + own_spread(scenario, w) * draw(rng, scenario);
            for (size_t s = 0; s < sittings; s++) {
                double own = error * (scenario->uneven ? pow(2, 2 * rng_unit(rng) - 1) : 1);
                double noise = error * scenario->sittings * draw(rng, scenario) +
                               own * (systematic_sd[w] + sqrt(1 - shared) * draw_normal(rng));
                pool_add(&pools[w], entry_of(p, scenario->one_seed ? 1 : rng_next(rng),
                                             value + noise, estimated(own, rng)));
            }
        }
    }
}

/* What a study on a new processor finds. */
static double draw_another(const struct scenario *scenario, size_t workload, struct rng *rng)
{
    double own = error * (scenario->uneven ? pow(2, 2 * rng_unit(rng) - 1) : 1);
    double value = truth + error * scenario->common * draw(rng, scenario);
    value += own_spread(scenario, workload) * draw(rng, scenario);
    value += error * scenario->sittings * draw(rng, scenario);
    return value + own * draw_normal(rng);
}

static double true_reach(const struct scenario *scenario, size_t workload, struct rng *rng)
{
    AUTO(numbers) values = {0};
    while (values.count < 20000)
        numbers_add(&values, draw_another(scenario, workload, rng));
    struct trimmed bulk = numeric_trim(values.items, values.count, values.count / 40);
    return (bulk.high - bulk.low) / 2;
}

static bool holds(const struct interval *interval, double value)
{
    return interval->low_pct <= 100 * expm1(value) && 100 * expm1(value) <= interval->high_pct;
}

struct outcome {
    double mean_pct, elsewhere_pct, width;
};

static struct outcome simulate(const struct scenario *scenario, size_t processors, size_t trials)
{
    struct rng rng = {rng_derive(1, scenario->name, processors)};
    double reaches[MAX_WORKLOADS], each = 1 / (double)(trials * scenario->workloads);
    for (size_t w = 0; w < scenario->workloads; w++)
        reaches[w] = true_reach(scenario, w, &rng);
    struct outcome outcome = {0};
    for (size_t trial = 0; trial < trials; trial++) {
        struct pool pools[MAX_WORKLOADS] = {0};
        draw_pools(pools, scenario, processors, &rng);
        pools_settle(pools, scenario->workloads);
        for (size_t w = 0; w < scenario->workloads; w++) {
            outcome.mean_pct += 100 * each * holds(&pools[w].interval, truth);
            for (int i = 0; i < 4; i++)
                outcome.elsewhere_pct +=
                    25 * each * holds(&pools[w].prediction, draw_another(scenario, w, &rng));
            outcome.width += each * reach_of(&pools[w].prediction) / reaches[w];
            pool_release(&pools[w]);
        }
    }
    return outcome;
}

static const struct scenario scenarios[] = {
    {"heavy tails", 1, .own = 4, .heavy = true},
    {"heavy tails, uneven, sittings", 13, 3, 1.5, 1, .heavy = true, .uneven = true},
    {"three times the published", 1, .own = 3 * PUBLISHED_PROCESSOR_SPREAD / ERROR,
     .sittings = 3 * PUBLISHED_STUDY_SPREAD / ERROR},
    {"normal", 1, .own = 4},
    {"processors alike", 1, .own = 0},
    {"processors alike, 13 workloads", 13, .own = 0},
    {"spread as large as errors", 1, .own = 1, .heavy = true},
    {"heavy tails, 13 workloads", 13, .own = 4, .heavy = true},
    {"heavy tails, uneven", 13, .own = 4, .heavy = true, .uneven = true},
    {"all workloads move together", 13, .own = 0.5, .common = 4, .heavy = true},
    {"sittings outweigh processors", 1, .own = 1, .sittings = 3, .heavy = true},
    {"one seed", 1, .own = 1, .heavy = true, .one_seed = true},
    {"twice the published spreads", 1, .own = 2 * PUBLISHED_PROCESSOR_SPREAD / ERROR,
     .sittings = 2 * PUBLISHED_STUDY_SPREAD / ERROR},
    {"three times, 13 workloads", 13, .own = 3 * PUBLISHED_PROCESSOR_SPREAD / ERROR,
     .sittings = 3 * PUBLISHED_STUDY_SPREAD / ERROR},
};

static void check(size_t scenario_count, const size_t *counts, size_t trials)
{
    size_t misses = 0;
    for (const struct scenario *own = scenarios; own < scenarios + scenario_count; own++)
        for (const size_t *processors = counts; *processors; processors++) {
            struct outcome outcome =
                simulate(own, *processors, own->workloads > 1 ? trials / 4 : trials);
            bool met = outcome.mean_pct >= 93 && outcome.elsewhere_pct >= 93 &&
                       (*processors < 5 || outcome.width <= 2);
            printf("%-32s %2zu processors: mean %.1f%%, elsewhere %.1f%% at %.2f times the true "
                   "range%s\n",
                   own->name, *processors, outcome.mean_pct, outcome.elsewhere_pct, outcome.width,
                   met ? "" : " MISSED");
            misses += !met;
        }
    assert_int_equal(misses, 0);
}

TEST(the_ranges_hold_under_heavy_tails)
{
    check(3, (const size_t[]){2, 5, 12, 0}, 2000);
}

TEST(the_ranges_hold_in_every_scenario)
{
    check(COUNT_OF(scenarios), (const size_t[]){2, 3, 4, 5, 6, 8, 12, 0}, 20000);
}

TEST(workloads_narrow_each_others_ranges_only_where_they_vary_apart)
{
    double alone = simulate(&(struct scenario){"alone", 1, .own = 4}, 2, 1000).width;
    assert_true(simulate(&(struct scenario){"apart", 13, .own = 4}, 2, 200).width < 0.85 * alone);
    assert_true(simulate(&(struct scenario){"as one", 13, .common = 4}, 2, 400).width >
                0.9 * alone);
}

/* The lowest coverage over 2 to 10 sittings on one processor, whose spread is @times the published.
 */
static double sittings_coverage(size_t workloads, double own_error, double times)
{
    static const size_t counts[] = {2, 3, 5, 10};
    double lowest = 100, sd = hypot(own_error, times * PUBLISHED_STUDY_SPREAD);
    size_t trials = 3900 / workloads;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        struct rng rng = {i};
        double covered = 0;
        for (size_t trial = 0; trial < trials; trial++) {
            struct pool pools[MAX_WORKLOADS] = {0};
            for (size_t n = 0; n < workloads * counts[i]; n++) {
                double value = truth + sd * draw_normal(&rng);
                pool_add(&pools[n % workloads], entry_of(0, n, value, estimated(own_error, &rng)));
            }
            pools_settle(pools, workloads);
            for (size_t w = 0; w < workloads; w++) {
                covered += holds(&pools[w].interval, truth);
                pool_release(&pools[w]);
            }
        }
        lowest = fmin(lowest, 100 * covered / (double)(trials * workloads));
    }
    printf("%2zu workloads, errors of %.2f points, %.0f times the spread: %.1f%%\n", workloads,
           100 * own_error, times, lowest);
    return lowest;
}

TEST(a_processors_interval_allows_for_its_sittings)
{
    for (int times = 0; times <= 3; times++)
        assert_true(sittings_coverage(MAX_WORKLOADS, error, times) >= 93);
}

/* Two studies of one workload often agree by chance, however large their spread. An interval that
 * stays within twice the first study's cannot then hold 93%. docs/method.md states this limit. */
TEST(one_workloads_interval_allows_for_its_sittings)
{
    for (int times = 0; times <= 3; times++) {
        assert_true(sittings_coverage(1, error, times) >= (times < 3 ? 93 : 88));
        assert_true(sittings_coverage(1, error / 4, times) >= (times ? 85 : 93));
    }
}

/* The half-width at the chance @alpha, with the fewer degrees of freedom that a decision takes. */
static double decision_reach(struct estimate estimate, double alpha)
{
    estimate.df *= 0.8;
    struct interval interval = estimate_interval_at(&estimate, alpha);
    return reach_of(&interval);
}

/* A study with so many @units, each of which scatters by @sd. */
static struct pool_entry draw_study(uint64_t seed, size_t units, double sd, struct rng *rng)
{
    double squares = 0, df = (double)units - 1, known = sd / sqrt((double)units);
    for (size_t i = 1; i < units; i++)
        squares += pow(draw_normal(rng), 2);
    struct pool_entry entry =
        entry_of(0, seed, truth + known * draw_normal(rng), known * sqrt(squares / df));
    entry.estimate.pairs = entry.estimate.units = units;
    entry.estimate.df = df;
    return entry;
}

/* Adds two studies to each pool, and keeps the first in @firsts. The second may be far more or less
 * precise, or have the same seed. Returns whether they pass Cochran's test with some room. */
static bool draw_two_studies(struct pool *pools, struct estimate *firsts, size_t workloads,
                             struct rng *rng)
{
    static const size_t units[] = {3, 4, 6, 12, 30, 30, 200};
    size_t first_units = units[3 + rng_next(rng) % 4], second_units = units[rng_next(rng) % 7];
    uint64_t seed = rng_unit(rng) < 0.2 ? 1 : 2;
    double sd = 0.001 * pow(50, rng_unit(rng)), other_sd = sd * pow(9, rng_unit(rng) - 0.5), q = 0;
    bool consistent = true;
    for (size_t w = 0; w < workloads; w++) {
        struct pool_entry first = draw_study(1, first_units, sd, rng),
                          second = draw_study(seed, second_units, other_sd, rng);
        double z = (first.estimate.value - second.estimate.value) /
                   hypot(first.estimate.error, second.estimate.error);
        consistent &= fabs(z) < 1.9;
        q += z * z;
        firsts[w] = first.estimate;
        pool_add(&pools[w], first);
        pool_add(&pools[w], second);
    }
    return consistent && q < (double)workloads + 2 * sqrt(2 * (double)workloads);
}

TEST(a_consistent_second_study_at_most_doubles_an_interval)
{
    struct rng rng = {1};
    double worst = 0;
    size_t tried = 0;
    for (size_t trial = 0; trial < 6000; trial++) {
        size_t workloads = (const size_t[]){1, 1, 2, MAX_WORKLOADS}[trial % 4];
        struct pool pools[MAX_WORKLOADS] = {0};
        struct estimate firsts[MAX_WORKLOADS];
        bool consistent = draw_two_studies(pools, firsts, workloads, &rng);
        double alpha = 0.05 * pow(1e-5, rng_unit(&rng));
        pools_settle(pools, workloads);
        for (size_t w = 0; w < workloads; w++) {
            if (consistent)
                worst = fmax(worst, decision_reach(pools[w].processors->estimate, alpha) /
                                        decision_reach(firsts[w], alpha));
            pool_release(&pools[w]);
        }
        tried += consistent;
    }
    printf("%zu consistent second studies: at most %.2f times as wide\n", tried, worst);
    assert_true(tried > 4000);
    assert_true(worst <= 2);
}

TEST(studies_that_disagree_give_an_interval_that_holds_both)
{
    for (int errors = 4; errors <= 256; errors *= 2) {
        AUTO(pool) pool = {0};
        double gap = errors * error;
        pool_add(&pool, entry_of(0, 1, truth, error));
        pool_add(&pool, entry_of(0, 2, truth + gap, error));
        pools_settle(&pool, 1);
        assert_true(reach_of(&pool.interval) > gap);
        assert_true(decision_reach(pool.mean, 1e-5) < 6 * gap);
    }
}

TEST(a_few_pairs_that_look_precise_do_not_take_over)
{
    for (size_t processor = 0; processor < 2; processor++) {
        AUTO(pool) pool = {0};
        struct pool_entry few = entry_of(processor, 2, truth + 0.01, error / 10);
        few.estimate.pairs = few.estimate.units = 3;
        few.estimate.df = 2;
        pool_add(&pool, entry_of(0, 1, truth, error));
        pool_add(&pool, few);
        pools_settle(&pool, 1);
        assert_near(pool.processors[0].estimate.value, truth, error / 2);
        assert_true(pool.processors[processor].estimate.df >= 8);
    }
}

TEST(two_processors_give_a_bounded_range_at_any_confidence)
{
    for (int unlike = 0; unlike < 2; unlike++) {
        AUTO(pool) pool = {.unlike_published = unlike};
        pool_add(&pool, entry_of(0, 1, 0.01, error));
        pool_add(&pool, entry_of(1, 2, 0.03, error));
        pools_settle(&pool, 1);
        assert_near(reach_of(&pool.interval), unlike ? numeric_t95(1) * 0.01 : 0.048, 0.001);
        assert_int_equal(reach_of(&pool.prediction) < 0.09, !unlike);
        assert_int_equal(decision_reach(pool.mean, 1e-4) < 0.1, !unlike);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_entry_is_its_own_answer_and_says_nothing_of_elsewhere),
        cmocka_unit_test(a_processor_weighs_the_same_however_many_sittings_it_has),
        cmocka_unit_test(sittings_with_one_seed_narrow_nothing),
        cmocka_unit_test(processors_with_one_seed_keep_their_common_error),
        cmocka_unit_test(two_processors_that_happen_to_agree_promise_little),
        cmocka_unit_test(estimates_without_any_error_give_numbers),
        cmocka_unit_test(the_ranges_hold_under_heavy_tails),
        cmocka_unit_test(workloads_narrow_each_others_ranges_only_where_they_vary_apart),
        cmocka_unit_test(a_processors_interval_allows_for_its_sittings),
        cmocka_unit_test(one_workloads_interval_allows_for_its_sittings),
        cmocka_unit_test(a_consistent_second_study_at_most_doubles_an_interval),
        cmocka_unit_test(studies_that_disagree_give_an_interval_that_holds_both),
        cmocka_unit_test(a_few_pairs_that_look_precise_do_not_take_over),
        cmocka_unit_test(two_processors_give_a_bounded_range_at_any_confidence),
    };
    const struct CMUnitTest simulations[] = {
        cmocka_unit_test(the_ranges_hold_in_every_scenario),
    };
    if (wants_simulations(argc, argv))
        return cmocka_run_group_tests(simulations, NULL, NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
