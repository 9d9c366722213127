#include "analysis/base/record.h"

#include <math.h>

#include "analysis/study/study.h"
#include "tests/unit/support.h"

TEST(numbers_and_seeds_survive_a_pair_trip)
{
    struct plan plan = {.seed = UINT64_MAX,
                        .pairs = 5000000000000001,
                        .margin_pct = 0.1 + 0.2,
                        .time_limit_s = NAN};
    AUTO(plan) copy = {0};
    record_copy(&plan_type, &copy, &plan);
    assert_true(copy.seed == plan.seed && copy.pairs == plan.pairs);
    assert_near(copy.margin_pct, plan.margin_pct, 0);
    assert_true(isnan(copy.time_limit_s));
}

TEST(a_wrong_value_is_named_and_unknown_keys_are_skipped)
{
    const char *const cases[][2] = {
        {"{\"pairs\": -1}", "pairs: expected a count"},
        {"{\"seed\": 1}", "seed: expected a string"},
        {"{\"schedule\": \"often\"}", "schedule: unknown value"},
        {"{\"variants\": [1]}", "variants: expected a list of strings"},
        {"{} junk", "not valid JSON"},
    };
    struct error err;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(plan) plan = {0};
        assert_false(record_parse(&plan_type, &plan, cases[i][0], &err));
        assert_contains(err.text, cases[i][1]);
    }
    AUTO(plan) plan = {0};
    assert_true(record_parse(&plan_type, &plan, "{\"PAIRS\": 3, \"later\": []}", &err));
    assert_int_equal(plan.pairs, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_and_seeds_survive_a_pair_trip),
        cmocka_unit_test(a_wrong_value_is_named_and_unknown_keys_are_skipped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
