#include "harness/profile/stack_judge.h"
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

enum { DEPTH = 6 };

/* The last place that a walk by frame pointers finds, played out on the register's values. */
static size_t walk(const enum frame_class *frames, size_t goal)
{
    int records[DEPTH + 1], reg = -1;
    for (int i = (int)goal; i >= 0; i--) {
        records[i] = reg;
        reg = frames[i] == FRAME_PRESENT ? i : frames[i] == FRAME_REUSED ? -1 : reg;
    }
    size_t reached = 0;
    for (; reg >= 0; reg = records[reg])
        reached = (size_t)reg + 1;
    return reached;
}

TEST(frames_in_the_blamed_places_make_any_broken_stack_whole)
{
    struct rng rng = {1};
    size_t broken = 0;
    for (int stack = 0; stack < 5000; stack++) {
        enum frame_class frames[DEPTH + 1];
        size_t goal = 1 + rng_below(&rng, DEPTH);
        for (size_t i = 0; i <= goal; i++)
            frames[i] = FRAME_PRESENT + (enum frame_class)rng_below(&rng, 3);
        if (walk(frames, goal) >= goal)
            continue;
        broken++;
        size_t places[DEPTH + 1];
        size_t count = judge_blockers(places, frames, goal + 1, goal, walk(frames, goal));
        /* None is blamed in vain: the stack stays broken until the last has its frame. */
        for (size_t i = 0; i < count; i++) {
            assert_true(walk(frames, goal) < goal);
            frames[places[i]] = FRAME_PRESENT;
        }
        assert_true(walk(frames, goal) >= goal);
    }
    assert_true(broken > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_lies_beyond_main_does_not_count),
        cmocka_unit_test(a_gap_is_a_skip_even_if_it_swallows_main),
        cmocka_unit_test(a_walk_that_ends_or_strays_is_broken),
        cmocka_unit_test(a_partial_truth_convicts_only_where_it_can),
        cmocka_unit_test(frames_in_the_blamed_places_make_any_broken_stack_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
