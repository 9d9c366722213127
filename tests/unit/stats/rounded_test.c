#include "analysis/stats/rounded.h"
#include "tests/unit/support.h"

static struct rounded draw_side(struct rng *rng, double truth, double spread, size_t count)
{
    double logs[32];
    for (size_t i = 0; i < count; i++)
        logs[i] = log(round(truth * exp(spread / truth * draw_normal(rng))));
    return rounded_of(logs, count, 1);
}

TEST(the_interval_holds_the_truth_however_coarse_the_rounding)
{
    enum { TRIALS = 600 };
    const double spreads[] = {0, 0.1, 0.3, 1, 3};
    const size_t counts[] = {3, 6, 30};
    struct rng rng = {1};
    for (size_t s = 0; s < COUNT_OF(spreads); s++)
        for (size_t c = 0; c < COUNT_OF(counts); c++) {
            int held = 0;
            for (int trial = 0; trial < TRIALS; trial++) {
                double a = 40 + 10 * rng_unit(&rng), b = 40 + 10 * rng_unit(&rng);
                struct rounded below = draw_side(&rng, a, spreads[s], counts[c]),
                               above = draw_side(&rng, b, spreads[s], counts[c]);
                struct estimate ratio = rounded_ratio(&above, &below);
                struct interval interval = estimate_interval(&ratio);
                held +=
                    interval.low_pct <= 100 * (b / a - 1) && 100 * (b / a - 1) <= interval.high_pct;
            }
            assert_in_range(held, TRIALS * 93 / 100, TRIALS);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_interval_holds_the_truth_however_coarse_the_rounding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
