#include <string.h>
#include <unistd.h>

#include "harness/profile/profile_builder.h"
#include "harness/profile/sampler.h"
#include "tests/unit/support.h"

static size_t limit;

static bool under_limit(const struct sampling *sampling, size_t copies)
{
    return copies * sampling->ring_bytes <= limit;
}

TEST(a_ring_holds_eight_samples_or_the_remedy_is_named)
{
    struct sampling sampling = {.chain = true, .stack_bytes = 32000};
    limit = 600 << 10;
    struct error err;
    assert_true(sampling_size_ring(&sampling, 1, under_limit, &err));
    assert_int_equal(sampling.ring_bytes, 512 << 10);
    /* Eight copies would fit in 256 KiB, but not with their chains and registers. */
    limit = 256 << 10;
    assert_false(sampling_size_ring(&sampling, 1, under_limit, &err));
    assert_contains(err.text, "ulimit -l");
}

TEST(a_sample_that_is_cut_short_anywhere_is_ignored)
{
    struct sampling sampling = {.arch = &arch_x86_64, .chain = true, .stack_bytes = 16};
    uint64_t words[] = {0,      0x1000, 7, 99, 1000, 3, PERF_CONTEXT_USER,
                        0x1000, 0x2000, 0, 16, 5,    6, 8};
    memcpy(words, &(struct perf_event_header){PERF_RECORD_SAMPLE, 0, sizeof(words)}, 8);
    struct perf_record record = perf_record_parse(&sampling, words, sizeof(words));
    assert_true(record.kind == RECORD_SAMPLE && record.chain_count == 2 &&
                record.chain[1] == 0x2000);
    assert_true(record.stack_size == 8 && !record.stack_is_full && !record.registers);
    for (size_t size = 0; size < sizeof(words); size += 8)
        assert_int_equal(perf_record_parse(&sampling, words, size).kind, RECORD_OTHER);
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

TEST(throttling_counts_as_the_samples_that_it_held_back)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    AUTO_FREE struct perf_event_mmap_page *memory = xcalloc(2, page);
    uint64_t next[8];
    struct ring ring = {.bytes = page, .page = memory, .next = next};
    struct sampler sampler = {.sampling.frequency = 10000, .rings = &ring, .count = 1};
    /* For 3 ms; over a sleep of 2 s, which counts as a tick of 10 ms; and until the end. */
    const uint64_t times_ms[] = {1, 4, 10, 2010, 2020};
    for (size_t i = 0; i < COUNT_OF(times_ms); i++) {
        struct {
            struct perf_event_header header;
            uint64_t ids[3], time_ns;
        } record = {{i % 2 ? PERF_RECORD_UNTHROTTLE : PERF_RECORD_THROTTLE, 0, sizeof(record)},
                    .time_ns = times_ms[i] * 1000000};
        memcpy((char *)memory + page + memory->data_head, &record, sizeof(record));
        memory->data_head += sizeof(record);
    }
    sampler_drain(&sampler, &(struct sample_sink){0});
    assert_near(sampler.throttled, 30 + 100 + 1, 1e-6);
}

static char *name_as_is(const void *context, size_t side, const char *path, bool *rebuilt)
{
    (void)context, (void)side;
    *rebuilt = true;
    return xstrdup(path);
}

/* As after an exec, when the kernel starts from a period of one cycle. */
TEST(many_short_periods_weigh_less_than_a_few_long_ones)
{
    AUTO(profile_builder) builder = {.name_file = name_as_is};
    (void)ARRAY_PUSH(builder.profile.sides, builder.profile.side_count);
    struct side_counter counter = {.builder = &builder};
    struct sample_sink *sink = side_counter_start(&counter, NULL, NULL);
    spaces_follow(&sink->spaces,
                  &(struct perf_record){.kind = RECORD_MAP, .length = 100, .path = "//anon"});
    for (int i = 0; i < 110; i++)
        sink->count(
            sink->context, spaces_process(&sink->spaces, 0),
            &(struct perf_record){.ip = i < 100 ? 200 : 50, .period = i < 100 ? 1 : 1000000});
    side_counter_finish(&counter);
    profile_builder_finish(&builder);
    assert_near(numbers_sum(&builder.profile.sides[0].samples), 10, 0.01);
    assert_int_equal(builder.profile.sides[0].rebuilt_samples, 10);
    assert_string_equal(builder.profile.functions[1].name, "[generated code]");
    assert_near(numbers_sum(&builder.profile.functions[1].sides[0].samples), 10, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ring_holds_eight_samples_or_the_remedy_is_named),
        cmocka_unit_test(a_sample_that_is_cut_short_anywhere_is_ignored),
        cmocka_unit_test(throttling_counts_as_the_samples_that_it_held_back),
        cmocka_unit_test(many_short_periods_weigh_less_than_a_few_long_ones),
        cmocka_unit_test(a_call_tree_stops_growing_and_loses_no_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
