#include <math.h>

#include "analysis/findings/cost.h"
#include "analysis/stats/estimate.h"
#include "analysis/study/codes.h"
#include "harness/profile/profile_builder.h"
#include "tests/unit/support.h"

enum { FUNCTIONS = 20, PAIRS = 30 };

/* Twenty functions of 100 samples a pair, of which the first is slower by @factor in the
 * variant. Returns a bit for each that is blamed. */
static unsigned blame(struct rng *rng, double factor)
{
    AUTO(profile_builder) builder = {0};
    struct profile *profile = &builder.profile;
    profile->uncounted = NOTE(CODE_VALGRIND_MISSING);
    while (profile->side_count < 2)
        (void)ARRAY_PUSH(profile->sides, profile->side_count);
    for (size_t f = 0; f < FUNCTIONS; f++) {
        profile_builder_function(&builder, "prog", (char[]){(char)('a' + f), 0}, true);
        for (size_t i = 0; i < 2 * (size_t)PAIRS; i++) {
            double samples = round(100 * (!f && i % 2 ? factor : 1) + 10 * draw_normal(rng));
            numbers_add(&profile_builder_entry(&builder, f, i % 2)->samples, samples);
            *numbers_slot(&profile->sides[i % 2].samples, i / 2) += samples;
        }
    }
    AUTO(cost) cost = cost_of(profile, 1);
    unsigned blamed = 0;
    for (size_t i = 0; i < cost.count; i++)
        blamed |= (unsigned)cost.functions[i].pays
                  << (cost.functions[i].function - profile->functions);
    return blamed;
}

TEST(noise_is_rarely_blamed_and_a_real_cost_is)
{
    struct rng rng = {5};
    int accused = 0, found = 0;
    for (int i = 0; i < 1000; i++) {
        accused += blame(&rng, 1) != 0;
        found += blame(&rng, 1.2) == 1;
    }
    assert_in_range(accused, 0, 50);
    assert_in_range(found, 930, 1000);
}

TEST(a_share_is_never_surer_than_its_samples_or_its_pairs)
{
    struct numbers totals = {(double[]){100, 100, 100, 100}, 4};
    struct interval none = share_of(&(struct numbers){0}, &totals);
    assert_near(none.high_pct, 100 * (1 - pow(0.025, 1.0 / 400)), 1e-6);
    struct interval uneven = share_of(&(struct numbers){(double[]){30, 70, 30, 70}, 4}, &totals);
    assert_near(uneven.high_pct, 50 + 3.182446 * sqrt(1600.0 / 3) / 2, 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_is_rarely_blamed_and_a_real_cost_is),
        cmocka_unit_test(a_share_is_never_surer_than_its_samples_or_its_pairs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
