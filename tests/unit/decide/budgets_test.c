/* The error rate of decisions, by simulation. Every package costs exactly its budget, which is the
 * worst case: any opt-out is then false. */
#include <math.h>

#include "analysis/decide/budgets.h"
#include "tests/unit/support.h"

enum { FIRST_PAIRS = 16, MOST_DOUBLINGS = 5 };
static const double budget_pct = 2;

static double normal(struct rng *rng)
{
    return draw_normal(rng);
}

static double heavy_tails(struct rng *rng)
{
    return draw_normal(rng) /
           sqrt((pow(draw_normal(rng), 2) + pow(draw_normal(rng), 2) + pow(draw_normal(rng), 2)) /
                3);
}

struct world {
    struct rng rng;
    double (*noise)(struct rng *rng);
    double cost_pct;
    size_t packages; /* that share the error rate */
    bool extends;    /* an undecided package, whenever it leans towards an opt-out */
};

static enum decision_kind try_package(struct world *world)
{
    struct pair_ratio pairs[FIRST_PAIRS << MOST_DOUBLINGS];
    struct budget_test test = {.budget_pct = budget_pct};
    struct budget_tests tests = {
        .items = &test, .count = 1, .alpha = 0.05 / (double)world->packages};
    for (size_t count = 0;;) {
        for (; count < (size_t)FIRST_PAIRS << tests.doublings; count++)
            pairs[count] =
                (struct pair_ratio){log1p(world->cost_pct / 100) + 0.02 * world->noise(&world->rng),
                                    (uint32_t)count, .variant_first = count % 2};
        test.estimate = estimate_pairs(pairs, count);
        estimate_release(&test.estimate);
        enum decision_kind kind = budget_tests_decide(&tests);
        if (kind != DECISION_UNDECIDED || !world->extends || tests.doublings == MOST_DOUBLINGS ||
            (world->cost_pct == budget_pct && 100 * expm1(test.estimate.value) < budget_pct))
            return kind;
        tests.doublings++;
    }
}

/* The percentage of studies with at least one opt-out among their @count packages. */
static double studies_with_an_opt_out(struct world world, size_t count, size_t studies)
{
    size_t hit = 0;
    for (size_t study = 0; study < studies; study++) {
        bool any = false;
        for (size_t i = 0; i < count; i++)
            any |= try_package(&world) == DECISION_OPT_OUT;
        hit += any;
    }
    print_message("%zu packages: an opt-out in %zu of %zu studies\n", count, hit, studies);
    return 100 * (double)hit / (double)studies;
}

TEST(a_thousand_packages_rarely_yield_one_false_opt_out)
{
    assert_true(studies_with_an_opt_out((struct world){{1}, normal, budget_pct, 1000, true}, 1000,
                                        500) <= 5);
    assert_true(studies_with_an_opt_out((struct world){{2}, heavy_tails, budget_pct, 1000, false},
                                        1000, 500) <= 5);
    /* Judged one by one, they always would. */
    assert_true(studies_with_an_opt_out((struct world){{3}, normal, budget_pct, 1, false}, 1000,
                                        10) == 100);
}

TEST(extending_whatever_looks_bad_keeps_the_error_rate)
{
    assert_true(
        studies_with_an_opt_out((struct world){{4}, normal, budget_pct, 1, true}, 1, 6000) <= 5);
    assert_true(studies_with_an_opt_out((struct world){{5}, heavy_tails, budget_pct, 20, true}, 20,
                                        1500) <= 5);
}

TEST(extending_finds_a_real_excess)
{
    assert_true(studies_with_an_opt_out((struct world){{6}, normal, budget_pct + 1, 1000, true}, 1,
                                        100) >= 95);
}

TEST(the_forecast_is_the_first_size_that_would_decide)
{
    struct budget_test test = {{.value = log(1.031), .error = 0.01, .df = 1000}, budget_pct, NAN};
    struct budget_tests tests = {.items = &test, .count = 1, .alpha = 0.05};
    /* The excess is 1.07 errors. Three doublings give 3.03 and need 2.73; two give 2.15 of 2.50. */
    assert_int_equal(budget_tests_forecast(&tests), 3);
    test.estimate.value = log(1.02);
    assert_int_equal(budget_tests_forecast(&tests), 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(extending_finds_a_real_excess),
        cmocka_unit_test(the_forecast_is_the_first_size_that_would_decide),
    };
    const struct CMUnitTest simulations[] = {
        cmocka_unit_test(a_thousand_packages_rarely_yield_one_false_opt_out),
        cmocka_unit_test(extending_whatever_looks_bad_keeps_the_error_rate),
    };
    if (wants_simulations(argc, argv))
        return cmocka_run_group_tests(simulations, NULL, NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
