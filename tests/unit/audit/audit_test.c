#include "analysis/audit/culprits.h"
#include "analysis/audit/frames.h"
#include "analysis/study/codes.h"
#include "harness/distro/binary_packages.h"
#include "tests/unit/support.h"

TEST(a_file_is_judged_by_the_functions_that_a_flag_would_change)
{
    const struct {
        uint64_t framed, forced, reused, handwritten, bare, covered;
        enum answer frames;
        const char *code;
    } cases[] = {
        {90, 0, 10, 0, 0, 100, ANSWER_YES, NULL},
        {89, 0, 11, 0, 0, 100, ANSWER_MIXED, NULL},
        {25, 0, 50, 0, 25, 100, ANSWER_NO, NULL},
        {60, 58, 40, 0, 0, 100, ANSWER_NO, NULL},
        {50, 0, 50, 48, 0, 100, ANSWER_YES, NULL},
        {0, 0, 0, 0, 3, 100, ANSWER_NO, NULL},
        {0, 0, 2, 0, 0, 100, ANSWER_UNKNOWN, CODE_TOO_FEW_FUNCTIONS},
        {1, 1, 0, 0, 0, 100, ANSWER_UNKNOWN, CODE_TOO_FEW_FUNCTIONS},
        {0, 0, 40, 35, 5, 100, ANSWER_UNKNOWN, CODE_ASSEMBLY},
        {0, 0, 40, 0, 0, 19, ANSWER_UNKNOWN, CODE_FEW_UNWIND_TABLES},
        {0, 0, 40, 0, 0, 25, ANSWER_NO, NULL},
        {40, 0, 0, 0, 0, 45, ANSWER_UNKNOWN, CODE_FEW_UNWIND_TABLES},
        {40, 0, 0, 0, 0, 55, ANSWER_YES, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct census census = {
            .framed = cases[i].framed, .reused = cases[i].reused, .code_bytes = 10000};
        struct census_signs signs = {.forced = cases[i].forced,
                                     .bare = cases[i].bare,
                                     .handwritten = cases[i].handwritten,
                                     .covered_bytes = 100 * cases[i].covered};
        AUTO_NOTE struct note *why = NULL;
        assert_int_equal(frames_judge(&census, &signs, &why), cases[i].frames);
        assert_true(cases[i].code ? note_is(why, cases[i].code) : !why);
    }
}

static void add_object(struct stacks *stacks, const char *path, const char *source,
                       bool flag_changes)
{
    *ARRAY_PUSH(stacks->objects, stacks->object_count) = (struct stack_object){
        xstrdup(path), .was_read = true, .flag_changes = flag_changes, .source = xstrdup(source)};
}

/* @lacking has a digit for each object, the one that breaks the walk first. */
static void add_group(struct stacks *stacks, double weight, const char *lacking)
{
    struct stack_group *group = ARRAY_PUSH(stacks->groups, stacks->group_count);
    group->weight = weight;
    if (*lacking)
        group->ends[UNWINDER_FRAMES] = (struct walk_end){ENDING_BROKEN, (size_t)(*lacking - '0')};
    for (; *lacking; lacking++) {
        id_set_add(&group->lacking, (size_t)(*lacking - '0'));
        id_set_add(&group->through, (size_t)(*lacking - '0'));
    }
}

TEST(gains_come_by_source_and_two_that_only_help_together_are_found)
{
    AUTO(stacks) stacks = {0};
    add_object(&stacks, "/liba.so", "a", true);
    add_object(&stacks, "/a", "a", true);
    add_object(&stacks, "/b", "b", true);
    add_object(&stacks, "/c", "c", true);
    add_object(&stacks, "/assembly.so", "d", false);
    add_group(&stacks, 20, "");
    add_group(&stacks, 50, "012");
    add_group(&stacks, 10, "3");
    add_group(&stacks, 20, "43");
    AUTO(culprits) culprits = culprits_of(&stacks, &(struct strlist){0});
    assert_string_equal(culprits.objects[0].record->path, "/liba.so");
    assert_near(culprits.sources[0].harm.through_pct, 50, 1e-9);
    assert_int_equal(culprits.step_count, 3);
    const double wholes[] = {20, 70, 80};
    for (size_t i = 0; i < COUNT_OF(wholes); i++) {
        assert_int_equal(culprits.steps[i].source->name[0], "abc"[i]);
        assert_near(culprits.steps[i].whole_pct, wholes[i], 1e-9);
    }
    AUTO(strlist) names = {0};
    STRLIST_ADD(&names, "c", "absent");
    AUTO(culprits) chosen = culprits_of(&stacks, &names);
    assert_true(chosen.main_step_count == 1 && chosen.unseen_names.count == 1);
    assert_near(chosen.steps[0].whole_pct, 30, 1e-9);
}

static void add_path(void *paths, const char *path)
{
    strlist_add(paths, path);
}

TEST(removed_packages_are_left_out_and_an_rpm_names_its_source)
{
    char text[] = "old\told\t1\tall\tconfig-files\n /etc/old\n\n"
                  "z\tzlib-ng-2.1-3.fc41.src.rpm\t2.1-3.fc41\tx86_64\n /lib/a b\n (none)\n";
    AUTO(inventory) inventory = {0};
    AUTO(strlist) paths = {0};
    listing_parse(&inventory, text, add_path, &paths);
    assert_true(inventory.count == 1 && paths.count == 1);
    assert_string_equal(inventory.packages[0].source, "zlib-ng");
    assert_string_equal(paths.items[0], "/lib/a b");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_is_judged_by_the_functions_that_a_flag_would_change),
        cmocka_unit_test(gains_come_by_source_and_two_that_only_help_together_are_found),
        cmocka_unit_test(removed_packages_are_left_out_and_an_rpm_names_its_source),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
