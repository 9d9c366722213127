#include "analysis/stats/calibration.h"

#include <math.h>

#include "tests/unit/support.h"

enum { STUDIES = 2000, MAX_PAIRS = 64 };

static struct calibration simulate(size_t pairs, double true_pct, double claimed_pct)
{
    static struct estimate estimates[STUDIES];
    struct rng rng = {3};
    for (size_t study = 0; study < STUDIES; study++) {
        struct pair_ratio drawn[MAX_PAIRS];
        for (size_t i = 0; i < pairs; i++)
            drawn[i] = (struct pair_ratio){log1p(true_pct / 100) + 0.01 * draw_normal(&rng),
                                           (uint32_t)i, .variant_first = i % 2};
        estimates[study] = estimate_pairs(drawn, pairs);
        estimate_release(&estimates[study]);
    }
    return calibration_of(estimates, STUDIES, claimed_pct);
}

TEST(an_honest_engine_shows_five_percent_false_alarms)
{
    struct calibration result = simulate(20, 0, 0);
    assert_in_range(result.excluded_zero.hits, 70, 130);
    assert_int_equal(result.covered.hits + result.excluded_zero.hits, STUDIES);
    assert_near(result.bias_pct, 0, 0.02);
}

TEST(a_diluted_effect_shows_as_bias_and_poor_coverage)
{
    struct calibration result = simulate(20, 1.1, 2);
    assert_near(result.bias_pct, -0.9, 0.02);
    assert_true(result.covered.high_pct < 20);
}

TEST(the_pairs_to_resolve_an_effect_find_it_nine_times_in_ten)
{
    double pairs = calibration_pairs_to_resolve(simulate(20, 0, 0).pair_sd_pct, 0.5);
    assert_in_range((size_t)pairs, 40, MAX_PAIRS);
    assert_in_range(simulate((size_t)pairs, 0.5, 0.5).excluded_zero.hits, 1750, 1870);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_honest_engine_shows_five_percent_false_alarms),
        cmocka_unit_test(a_diluted_effect_shows_as_bias_and_poor_coverage),
        cmocka_unit_test(the_pairs_to_resolve_an_effect_find_it_nine_times_in_ten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
