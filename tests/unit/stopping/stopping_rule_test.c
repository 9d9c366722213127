#include "analysis/stopping/stopping_rule.h"

#include <math.h>

#include "tests/unit/support.h"

TEST(layouts_are_reused_only_when_relinks_are_slow)
{
    struct plan open_ended = {0};
    assert_int_equal(stopping_rule_pairs_per_layout(&open_ended, 0.1, 0.01), 1);
    assert_int_equal(stopping_rule_pairs_per_layout(&open_ended, 3, 5), 1);
    assert_int_equal(stopping_rule_pairs_per_layout(&open_ended, 0.53, 0.16), 1);
    assert_int_equal(stopping_rule_pairs_per_layout(&open_ended, 8, 1), 2);
    assert_int_equal(stopping_rule_pairs_per_layout(&open_ended, 300, 1), 12);
    assert_int_equal(stopping_rule_pairs_per_layout(&open_ended, 3000, 1), 16);
}

TEST(reuse_leaves_enough_layouts_for_an_interval)
{
    assert_int_equal(
        stopping_rule_pairs_per_layout(&(struct plan){.pairs = 30, .time_limit_s = NAN}, 300, 1),
        3);
    assert_int_equal(
        stopping_rule_pairs_per_layout(&(struct plan){.pairs = 5, .time_limit_s = NAN}, 300, 1), 1);
    assert_int_equal(
        stopping_rule_pairs_per_layout(&(struct plan){.time_limit_s = 60}, 5.75, 0.0625), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layouts_are_reused_only_when_relinks_are_slow),
        cmocka_unit_test(reuse_leaves_enough_layouts_for_an_interval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
