/* Edge cases and invariances. tests/e2e/test_oracle.py checks the values against SciPy. */
#include "analysis/stats/estimate.h"

#include <math.h>

#include "analysis/stats/numeric.h"
#include "analysis/stats/sequential.h"
#include "analysis/stats/totals.h"
#include "tests/unit/support.h"

enum { MANY = 4000 };

static void fill(struct pair_ratio *pairs, size_t count, double mean, double sd)
{
    struct rng rng = {1};
    for (size_t i = 0; i < count; i++)
        pairs[i] =
            (struct pair_ratio){mean + sd * draw_normal(&rng), (uint32_t)i, .variant_first = i % 2};
}

TEST(tiny_samples_get_a_value_but_no_interval)
{
    struct pair_ratio pairs[3];
    fill(pairs, 3, 0.02, 0.01);
    for (size_t count = 1; count <= 3; count++) {
        AUTO(estimate) estimate = estimate_pairs(pairs, count);
        assert_true(isfinite(estimate.value));
        assert_int_equal(isfinite(estimate_half_width(&estimate)) != 0, count == 3);
    }
}

TEST(many_pairs_on_two_layouts_are_still_two_units)
{
    struct pair_ratio pairs[100];
    fill(pairs, 100, 0.02, 0.01);
    for (size_t i = 0; i < 100; i++)
        pairs[i].unit = i >= 50;
    AUTO(estimate) estimate = estimate_pairs(pairs, 100);
    assert_int_equal(estimate.units, 2);
    assert_true(isinf(estimate_half_width(&estimate)));
}

TEST(equal_values_give_an_exact_answer_only_from_six)
{
    struct pair_ratio pairs[20];
    fill(pairs, 20, 0.1, 0);
    for (size_t count = 3; count <= 20; count++) {
        AUTO(estimate) estimate = estimate_pairs(pairs, count);
        assert_near(estimate.value, 0.1, 0);
        assert_true(estimate_half_width(&estimate) == (count < 6 ? INFINITY : 0));
    }
}

TEST(ties_with_a_few_other_values_do_not_claim_certainty)
{
    struct pair_ratio pairs[20];
    fill(pairs, 20, 0, 0);
    pairs[3].log_ratio = 0.05;
    AUTO(estimate) estimate = estimate_pairs(pairs, 20);
    struct interval interval = estimate_interval(&estimate);
    assert_true(interval.low_pct < 0 && interval.high_pct > 0.25);
}

TEST(spikes_barely_move_the_estimate)
{
    struct pair_ratio pairs[50];
    fill(pairs, 50, 0.02, 0.002);
    pairs[7].log_ratio = pairs[20].log_ratio = 0.4;
    AUTO(estimate) estimate = estimate_pairs(pairs, 50);
    assert_near(estimate.value, 0.02, 0.001);
}

TEST(stopping_depends_on_the_spread_and_never_on_the_effect)
{
    struct pair_ratio none[60], large[60];
    fill(none, 60, 0, 0.01);
    fill(large, 60, 0.05, 0.01);
    AUTO(estimate) of_none = estimate_pairs(none, 60);
    AUTO(estimate) of_large = estimate_pairs(large, 60);
    AUTO(estimate) of_few = estimate_pairs(large, 10);
    double needed = sequential_pairs_needed(&of_none, 0.1);
    assert_true(needed > 300);
    /* The same width of the log ratio is 5% more points around +5%. */
    assert_near(sequential_pairs_needed(&of_large, 0.1 * exp(0.05)), needed, 1e-6);
    assert_true(sequential_pairs_needed(&of_few, 50) > 10);
}

TEST(the_variance_splits_into_layout_and_run)
{
    static struct pair_ratio pairs[MANY];
    struct rng rng = {2};
    fill(pairs, MANY, 0, 0.01);
    double layout = 0;
    for (size_t i = 0; i < MANY; i++) {
        layout = i % 2 ? layout : 0.03 * draw_normal(&rng);
        pairs[i].log_ratio += layout;
        pairs[i].unit = (uint32_t)(i / 2);
    }
    struct spread spread = spread_split(pairs, MANY, 0);
    assert_near(spread.layout_sd, 0.03, 0.0015);
    assert_near(spread.run_sd, 0.01, 0.0005);
    fill(pairs, MANY, 0, 0.01);
    assert_true(isnan(spread_split(pairs, MANY, 0).layout_sd));
}

TEST(the_t_quantile_falls_steadily_over_all_degrees_of_freedom)
{
    double last = INFINITY;
    for (int step = 0; step < 2500; step++) {
        double t = numeric_t95(pow(1.01, step));
        assert_true(t <= last + 1e-9 && t > 1.9599);
        last = t;
    }
}

TEST(a_proportion_has_its_exact_interval)
{
    /* From scipy.stats.binomtest(k, n).proportion_ci(). */
    double low, high;
    numeric_proportion(5, 100, &low, &high);
    assert_near(low, 0.01643188, 1e-7);
    assert_near(high, 0.11283491, 1e-7);
    numeric_proportion(0, 20, &low, &high);
    assert_near(low, 0, 0);
    assert_near(high, 0.16843347, 1e-7);
}

static int rising(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

TEST(trimming_finds_the_values_that_sorting_does)
{
    struct rng rng = {1};
    for (size_t round = 0; round < 3000; round++) {
        double values[60];
        size_t count = 1 + rng_below(&rng, COUNT_OF(values)),
               cut = rng_below(&rng, (count + 1) / 2);
        /* From all values equal to hardly any ties. */
        for (size_t i = 0; i < count; i++)
            values[i] = (double)rng_below(&rng, 1ULL << round % 11);
        struct trimmed unsorted = numeric_trim(values, count, cut);
        array_sort(values, count, sizeof(*values), rising);
        struct trimmed sorted = numeric_trim(values, count, cut);
        assert_true(unsorted.low == values[cut] && unsorted.high == values[count - 1 - cut]);
        assert_true(sorted.low == unsorted.low && sorted.high == unsorted.high);
    }
}

TEST(the_chance_of_a_gap_is_cut_short_only_above_what_is_enough)
{
    struct pair_ratio pairs[12];
    fill(pairs, COUNT_OF(pairs), 0.005, 0.01);
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        pairs[i].baseline = 1;
    double chance = totals_chance(pairs, COUNT_OF(pairs), 0, 1);
    double early = totals_chance(pairs, COUNT_OF(pairs), 0, chance / 2);
    assert_true(totals_chance(pairs, COUNT_OF(pairs), 0, chance) == chance);
    assert_true(early > chance / 2 && early < chance);
}

TEST(a_clear_gap_is_found_however_many_workloads_share_the_chance)
{
    struct pair_ratio pairs[40];
    fill(pairs, COUNT_OF(pairs), 0.1, 0.01);
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        pairs[i].baseline = 1;
    assert_true(totals_chance(pairs, COUNT_OF(pairs), 0, 1e-5) <= 1e-5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trimming_finds_the_values_that_sorting_does),
        cmocka_unit_test(the_chance_of_a_gap_is_cut_short_only_above_what_is_enough),
        cmocka_unit_test(a_clear_gap_is_found_however_many_workloads_share_the_chance),
        cmocka_unit_test(tiny_samples_get_a_value_but_no_interval),
        cmocka_unit_test(many_pairs_on_two_layouts_are_still_two_units),
        cmocka_unit_test(equal_values_give_an_exact_answer_only_from_six),
        cmocka_unit_test(ties_with_a_few_other_values_do_not_claim_certainty),
        cmocka_unit_test(spikes_barely_move_the_estimate),
        cmocka_unit_test(stopping_depends_on_the_spread_and_never_on_the_effect),
        cmocka_unit_test(the_variance_splits_into_layout_and_run),
        cmocka_unit_test(the_t_quantile_falls_steadily_over_all_degrees_of_freedom),
        cmocka_unit_test(a_proportion_has_its_exact_interval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
