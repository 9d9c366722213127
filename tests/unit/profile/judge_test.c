#include "harness/profile/judge.h"
#include "tests/unit/support.h"

#define LIST(...) (const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__}))

static void expect(struct walks walks, enum stack_class class, size_t frame)
{
    struct judgement judgement = judge_walk(&walks);
    assert_int_equal(judgement.class, class);
    assert_int_equal(judgement.frame, frame);
}

TEST(what_lies_beyond_main_does_not_count)
{
    expect((struct walks){LIST(1, 2, 3, 77), false, LIST(1, 2, 3, 4, 5), 2}, STACK_EXACT, 0);
}

TEST(a_gap_is_a_skip_even_if_it_swallows_main)
{
    expect((struct walks){LIST(1, 2, 4), false, LIST(1, 2, 3, 4, 5), 3}, STACK_SKIPPED, 1);
    expect((struct walks){LIST(1, 3), false, LIST(1, 2, 3), 1}, STACK_SKIPPED, 0);
    expect((struct walks){LIST(1, 2, 2, 3), false, LIST(1, 2, 2, 2, 3), 4}, STACK_SKIPPED, 2);
}

TEST(a_walk_that_ends_or_strays_is_broken)
{
    expect((struct walks){LIST(1, 2), false, LIST(1, 2, 3), 2}, STACK_BROKEN, 1);
    expect((struct walks){LIST(1, 9, 3), false, LIST(1, 2, 3), 2}, STACK_BROKEN, 0);
    expect((struct walks){LIST(1, 9, 9), true, LIST(1, 2, 3), 2}, STACK_BROKEN, 0);
    expect((struct walks){LIST(1, 2), true, LIST(1, 2, 3), 2}, STACK_CAPPED, 0);
}

TEST(a_partial_truth_convicts_only_where_it_can)
{
    expect((struct walks){LIST(1, 2, 3, 4), false, LIST(1, 2), SIZE_MAX}, STACK_UNJUDGED, 0);
    expect((struct walks){LIST(1, 4), false, LIST(1, 2), SIZE_MAX}, STACK_UNJUDGED, 0);
    expect((struct walks){LIST(1), false, LIST(1, 2), SIZE_MAX}, STACK_BROKEN, 0);
    expect((struct walks){LIST(1), false, NULL, 0, SIZE_MAX}, STACK_UNJUDGED, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_lies_beyond_main_does_not_count),
        cmocka_unit_test(a_gap_is_a_skip_even_if_it_swallows_main),
        cmocka_unit_test(a_walk_that_ends_or_strays_is_broken),
        cmocka_unit_test(a_partial_truth_convicts_only_where_it_can),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
