/* Change points among outliers, on seeded nights that are each measured to +/-0.25 points. */
#include <math.h>

#include "analysis/base/mem.h"
#include "analysis/stats/changes.h"
#include "tests/unit/support.h"

enum { NIGHTS = 40, STEP = 20, SEEDS = 200 };
static const double error = 0.00125, alpha = 0.001, min_step = 0.005;

static void draw(struct night *nights, struct rng *rng, double step)
{
    for (size_t i = 0; i < NIGHTS; i++)
        nights[i] = (struct night){0.01 + (i >= STEP ? step : 0) + error * draw_normal(rng), error,
                                   .trusted = true};
}

static double wild_amount(struct rng *rng)
{
    return copysign(0.03 + 0.5 * rng_unit(rng), draw_normal(rng));
}

TEST(one_or_two_outliers_start_no_change_wherever_they_are)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct rng rng = {seed};
        struct night nights[NIGHTS];
        draw(nights, &rng, 0);
        size_t first = seed % (NIGHTS - 3);
        double amount = wild_amount(&rng);
        for (size_t i = 0; i <= rng_below(&rng, 2); i++)
            nights[first + i].value += amount;
        AUTO(levels) levels = changes_find(nights, NIGHTS, alpha, min_step);
        assert_int_equal(levels.count, 1);
        assert_near(levels.items[0].value, 0.01, 0.001);
    }
}

TEST(nor_do_two_first_nights_where_the_source_changes_every_night)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct rng rng = {seed};
        struct night nights[NIGHTS];
        draw(nights, &rng, 0);
        for (size_t i = 1; i < NIGHTS; i++)
            nights[i].marked = true, nights[i].trusted = i == 1;
        for (size_t i = 0; i <= seed % 2; i++)
            nights[i].value -= 0.02 + 0.05 * rng_unit(&rng);
        AUTO(levels) levels = changes_find(nights, NIGHTS, alpha, min_step);
        assert_int_equal(levels.count, 1);
    }
}

TEST(an_outlier_does_not_move_a_step_or_take_it_away)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct rng rng = {seed};
        struct night nights[NIGHTS];
        draw(nights, &rng, 0.025);
        nights[STEP].marked = true;
        size_t wild = seed % NIGHTS;
        /* On the night before a step, an outlier in its direction may as well be its start. */
        nights[wild].value += wild + 1 == STEP ? -fabs(wild_amount(&rng)) : wild_amount(&rng) * 2;
        AUTO(levels) levels = changes_find(nights, NIGHTS, alpha, min_step);
        assert_int_equal(levels.count, 2);
        assert_int_equal(levels.items[1].start, STEP);
    }
}

TEST(a_level_of_three_nights_is_no_outlier)
{
    struct night nights[NIGHTS];
    draw(nights, &(struct rng){1}, 0);
    for (size_t i = STEP; i < STEP + 3; i++)
        nights[i].value += 0.05;
    AUTO(levels) levels = changes_find(nights, NIGHTS, alpha, min_step);
    assert_int_equal(levels.count, 3);
}

TEST(no_number_of_nights_makes_the_luck_of_two_links_a_step)
{
    for (int large = 0; large < 2; large++) {
        struct night nights[NIGHTS];
        draw(nights, &(struct rng){1}, large ? 0.06 : 0.03);
        for (size_t i = 0; i < NIGHTS; i++)
            nights[i].systematic_sd = 0.0125;
        AUTO(levels) levels = changes_find(nights, NIGHTS, alpha, min_step);
        assert_int_equal(levels.count, 1 + large);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_or_two_outliers_start_no_change_wherever_they_are),
        cmocka_unit_test(nor_do_two_first_nights_where_the_source_changes_every_night),
        cmocka_unit_test(an_outlier_does_not_move_a_step_or_take_it_away),
        cmocka_unit_test(a_level_of_three_nights_is_no_outlier),
        cmocka_unit_test(no_number_of_nights_makes_the_luck_of_two_links_a_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
