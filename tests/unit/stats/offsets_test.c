#include "analysis/stats/offsets.h"

#include <math.h>

#include "tests/unit/support.h"

enum { PAIRS = 200, FUNCTIONS = 4 };

struct sample {
    struct pair_ratio pairs[PAIRS];
    uint8_t quarters[PAIRS][FUNCTIONS];
};

/* The first function loses @effect in its third quarter, and takes every @step'th. */
static void draw(struct sample *sample, struct rng *rng, double effect, uint8_t step, size_t each)
{
    for (size_t i = 0; i < PAIRS; i++) {
        for (size_t f = 0; f < FUNCTIONS; f++)
            sample->quarters[i][f] =
                i % each ? sample->quarters[i - 1][f] : (uint8_t)(rng_below(rng, 4) / step * step);
        sample->pairs[i] =
            (struct pair_ratio){effect * (sample->quarters[i][0] == 2) + 0.005 * draw_normal(rng),
                                (uint32_t)(i / each), i % 2, 1, 0};
    }
}

static struct estimate estimate_of(const struct sample *sample, size_t count, bool adjusted)
{
    struct sample own = *sample;
    if (adjusted)
        offsets_adjust(own.pairs, count, own.quarters[0], FUNCTIONS);
    struct estimate estimate = estimate_pairs(own.pairs, count);
    estimate_release(&estimate);
    return estimate;
}

TEST(it_finds_the_mean_over_all_offsets_and_not_that_of_the_drawn_ones)
{
    struct rng rng = {1};
    struct sample sample;
    for (uint8_t step = 1; step <= 2; step++)
        for (size_t each = 1; each <= 2; each++) {
            draw(&sample, &rng, 0.08, step, each);
            struct estimate adjusted = estimate_of(&sample, PAIRS, true);
            assert_near(adjusted.value, 0.08 * step / 4, 0.0015);
            assert_true(adjusted.error < estimate_of(&sample, PAIRS, false).error / 4);
        }
}

TEST(offsets_that_do_not_matter_cost_little_and_gain_nothing)
{
    struct rng rng = {2};
    struct sample sample;
    double adjusted = 0, plain = 0;
    for (int study = 0; study < 50; study++) {
        draw(&sample, &rng, 0, 1, 1);
        adjusted += pow(estimate_of(&sample, 60, true).error, 2);
        plain += pow(estimate_of(&sample, 60, false).error, 2);
    }
    assert_near(adjusted / plain, 1.02, 0.05);
}

TEST(a_spike_teaches_it_nothing)
{
    struct sample sample;
    draw(&sample, &(struct rng){3}, 0, 1, 1);
    double before = estimate_of(&sample, 40, true).error;
    sample.pairs[7].log_ratio = 3;
    assert_near(estimate_of(&sample, 40, true).error / before, 1, 0.2);
}

TEST(few_units_and_equal_values_stay_as_they_are)
{
    struct sample sample;
    draw(&sample, &(struct rng){4}, 0.08, 1, 1);
    assert_true(estimate_of(&sample, MIN_UNITS_TO_ADJUST - 1, true).value ==
                estimate_of(&sample, MIN_UNITS_TO_ADJUST - 1, false).value);
    for (size_t i = 0; i < PAIRS; i++)
        sample.pairs[i].log_ratio = 0.01;
    assert_near(estimate_of(&sample, PAIRS, true).value, 0.01, 1e-15);
    assert_near(estimate_of(&sample, PAIRS, true).error, 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_finds_the_mean_over_all_offsets_and_not_that_of_the_drawn_ones),
        cmocka_unit_test(offsets_that_do_not_matter_cost_little_and_gain_nothing),
        cmocka_unit_test(a_spike_teaches_it_nothing),
        cmocka_unit_test(few_units_and_equal_values_stay_as_they_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
