#include "analysis/findings/profile_findings.h"

#include "tests/unit/support.h"

/* Without frames the library breaks most stacks. With them, its program still breaks them all. */
static void a_library_is_told_apart_from_the_program_above_it(void **state)
{
    (void)state;
    double broken[STACK_CLASSES] = {[STACK_BROKEN] = 200};
    struct profile_side sides[2] = {0};
    for (size_t side = 0; side < COUNT_OF(sides); side++)
        sides[side].by[UNWINDER_FRAMES].stacks = (struct numbers){broken, STACK_CLASSES};
    struct profile_function functions[] = {
        {"libz.so.1", "deflate", true, (struct function_side[]){{.breaks = 180}, {.breaks = 2}}, 2},
        {"libc.so.6", "read", false, (struct function_side[]){{.breaks = 4}, {.breaks = 4}}, 2},
        {"git", "main", false, (struct function_side[]){{.breaks = 16}, {.breaks = 194}}, 2}};
    struct profile profile = {.costs = &(struct sampling_cost){.samples = 400},
                              .cost_count = 1,
                              .sides = sides,
                              .side_count = 2,
                              .functions = functions,
                              .function_count = COUNT_OF(functions)};
    struct side_facts facts[2] = {0};
    struct side_record traced[2] = {0};
    struct profile_findings *findings = profile_findings_new(
        &(struct workload_record){.profile = &profile, .sides = traced, .side_count = 2},
        &(struct plan){.sides = facts, .side_count = 2});
    const struct benefit *without = &findings->benefits[0], *with = &findings->benefits[1];
    assert_float_equal(without->own_breaks_pct, 90, 1e-6);
    assert_float_equal(without->other_breaks_pct, 10, 1e-6);
    assert_string_equal(without->worst_other, "git");
    assert_float_equal(with->own_breaks_pct, 1, 1e-6);
    assert_float_equal(with->other_breaks_pct, 99, 1e-6);
    profile_findings_free(findings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_library_is_told_apart_from_the_program_above_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
