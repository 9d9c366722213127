#include <string.h>

#include "harness/profile/profile_builder.h"
#include "harness/profile/sampler.h"
#include "tests/unit/support.h"

static bool under_limit(void *limit, size_t ring_bytes)
{
    return ring_bytes <= *(size_t *)limit;
}

TEST(a_ring_holds_eight_samples_or_the_remedy_is_named)
{
    struct sampling sampling = {.chain = true, .stack_bytes = 32000};
    size_t ring, limit = 600 << 10;
    struct error err;
    assert_true(sampler_size_ring(&ring, &sampling, 1, under_limit, &limit, &err));
    assert_int_equal(ring, 512 << 10);
    /* Eight copies would fit in 256 KiB, but not with their chains and registers. */
    limit = 256 << 10;
    assert_false(sampler_size_ring(&ring, &sampling, 1, under_limit, &limit, &err));
    assert_contains(err.text, "ulimit -l");
}

TEST(a_sample_that_is_cut_short_anywhere_is_ignored)
{
    struct sampling sampling = {.arch = &arch_x86_64, .chain = true, .stack_bytes = 16};
    uint64_t words[] = {0,      0x1000, 7, 99, 1000, 3, PERF_CONTEXT_USER,
                        0x1000, 0x2000, 0, 16, 5,    6, 8};
    memcpy(words, &(struct perf_event_header){PERF_RECORD_SAMPLE, 0, sizeof(words)}, 8);
    struct perf_record record = records_parse(&sampling, words, sizeof(words));
    assert_true(record.kind == RECORD_SAMPLE && record.chain_count == 2 &&
                record.chain[1] == 0x2000);
    assert_true(record.stack_size == 8 && !record.stack_is_full && !record.registers);
    for (size_t size = 0; size < sizeof(words); size += 8)
        assert_int_equal(records_parse(&sampling, words, size).kind, RECORD_OTHER);
}

TEST(a_call_tree_stops_growing_and_loses_no_sample)
{
    AUTO(profile_builder) builder = {0};
    (void)ARRAY_PUSH(builder.profile.sides, builder.profile.side_count);
    struct rng rng = {1};
    for (int sample = 0; sample < 30000; sample++) {
        size_t stack[40];
        for (size_t i = 0; i < COUNT_OF(stack); i++)
            stack[i] = rng_below(&rng, 4);
        profile_builder_add_stack(&builder, 0, UNWINDER_DWARF, stack, COUNT_OF(stack), 1);
    }
    assert_int_equal(builder.profile.sides[0].by[UNWINDER_DWARF].tree.parents.count, 200000);
    assert_near(numbers_sum(&builder.profile.sides[0].by[UNWINDER_DWARF].tree.samples), 30000, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ring_holds_eight_samples_or_the_remedy_is_named),
        cmocka_unit_test(a_sample_that_is_cut_short_anywhere_is_ignored),
        cmocka_unit_test(a_call_tree_stops_growing_and_loses_no_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
