#include "analysis/findings/figure.h"

#include <math.h>

#include "tests/unit/support.h"

TEST(the_margin_comes_before_the_sign)
{
    const struct {
        double low, high;
        enum verdict verdict;
    } cases[] = {
        {0.1, 0.9, VERDICT_NEGLIGIBLE},   {-1, 1, VERDICT_NEGLIGIBLE},
        {0.1, 1.1, VERDICT_SLOWER},       {-3, -0.1, VERDICT_FASTER},
        {0, 1.1, VERDICT_INCONCLUSIVE},   {-1.1, 0.2, VERDICT_INCONCLUSIVE},
        {NAN, NAN, VERDICT_INCONCLUSIVE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(verdict_of(&(struct interval){0, cases[i].low, cases[i].high}, 1),
                         cases[i].verdict);
}

static enum verdict verdict_after(struct estimate estimate, double more)
{
    double growth = 1 + more / (double)estimate.pairs;
    estimate.error /= sqrt(growth);
    estimate.df *= growth;
    struct interval interval = estimate_interval(&estimate);
    return verdict_of(&interval, 1);
}

TEST(the_pairs_asked_for_settle_it_and_far_fewer_do_not)
{
    const double values[] = {0, 0.003, -0.005, 0.012};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        struct estimate estimate = {
            .pairs = 40, .units = 40, .value = values[i], .error = 0.01, .df = 22};
        double more = verdict_more_pairs(&estimate, 1);
        assert_int_not_equal(verdict_after(estimate, more), VERDICT_INCONCLUSIVE);
        assert_int_equal(verdict_after(estimate, more * 0.8), VERDICT_INCONCLUSIVE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_margin_comes_before_the_sign),
        cmocka_unit_test(the_pairs_asked_for_settle_it_and_far_fewer_do_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
