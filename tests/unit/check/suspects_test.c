/* The functions to blame, in a workload whose samples are made up and exact. */
#include "analysis/check/suspects.h"

#include <stdlib.h>

#include "tests/unit/support.h"

enum { PAIRS = 8 };

/* The milliseconds that a function takes on each side. With none, the side lacks it. */
struct part {
    const char *name, *code;
    double ms[CHANGE_SIDES];
};

static struct workload_record workload_of(const struct part *parts, size_t count)
{
    struct workload_record workload = {.primary = xstrdup("cpu_time"),
                                       .functions = xcalloc(1, sizeof(struct changed_functions)),
                                       .series.sides = CHANGE_SIDES};
    struct changed_functions *all = workload.functions;
    double whole_ms[CHANGE_SIDES] = {0};
    for (const struct part *part = parts; part < parts + count; part++) {
        struct function_build *sides = changed_functions_add(all, part->name)->sides;
        for (size_t side = 0; side < CHANGE_SIDES; side++) {
            if (!(part->ms[side] > 0))
                continue;
            sides[side] =
                (struct function_build){FRAMING_PRESENT, .code_sha256 = xstrdup(part->code)};
            whole_ms[side] += part->ms[side];
            for (size_t pair = 0; pair < PAIRS; pair++) {
                /* The host's speed differs for each sampled run. */
                double samples = part->ms[side] * (double)(10 + (3 * pair + side) % 7);
                numbers_add(&sides[side].samples, samples);
                *numbers_slot(&all->samples, pair * CHANGE_SIDES + side) += samples;
            }
        }
    }
    for (uint32_t pair = 0; pair < PAIRS; pair++) {
        series_add_pair(&workload.series, &(struct pair){pair + 1, .order = {0, 1, 2, 3}});
        for (size_t side = 0; side < CHANGE_SIDES; side++)
            series_set(&workload.series, pair, "cpu_time", side, whole_ms[side]);
    }
    return workload;
}

static void assert_blames(const struct part *parts, size_t count, enum gate_test test,
                          const char *name, double points)
{
    struct side_facts facts[CHANGE_SIDES] = {0};
    struct code_change change = {.max_slowdown_pct = 2, .workloads = 1};
    const struct plan plan = {.variants.count = CHANGE_SIDES, .sides = facts, .change = &change};
    AUTO(workload_record) workload = workload_of(parts, count);
    AUTO(suspects) suspects = suspects_of(&plan, &workload, test);
    assert_true(suspects.by_samples);
    assert_int_equal(suspects.count, 1);
    assert_string_equal(suspects.items[0].function->name, name);
    assert_near(suspects.items[0].growth.change_pct, points, 0.01);
}

TEST(a_function_that_is_only_renamed_is_not_blamed_for_the_time)
{
    const struct part parts[] = {{"old_name", "a", {80, 80, 0, 0}},
                                 {"new_name", "a", {0, 0, 80, 80}},
                                 {"slower", "b", {20, 20, 25, 25}}};
    assert_blames(parts, COUNT_OF(parts), GATE_TIME, "slower", 5);
}

TEST(a_function_whose_frames_always_cost_is_not_blamed_for_a_higher_cost)
{
    const struct part parts[] = {{"always", "a", {50, 56, 50, 56}},
                                 {"spills", "b", {50, 50, 50, 54}}};
    assert_blames(parts, COUNT_OF(parts), GATE_OVERHEAD, "spills", 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_that_is_only_renamed_is_not_blamed_for_the_time),
        cmocka_unit_test(a_function_whose_frames_always_cost_is_not_blamed_for_a_higher_cost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
