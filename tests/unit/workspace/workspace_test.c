/* What a workspace finds of its workloads' changes, and what its lanes copy and borrow. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/files/tree.h"
#include "harness/workspace/workspace.h"
#include "tests/unit/support.h"

enum { MANY = 40 };

struct built {
    struct scratch scratch;
    struct workspace workspace;
};

static void write_many(const struct scratch *scratch, const char *folder, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *name = xasprintf("dir/%s/%zu", folder, i);
        scratch_write(scratch, name, "built");
    }
}

/* The folders a, b, c and deep/d are large enough to borrow, and b is the largest. */
static struct built built_make(void)
{
    struct built built = {.scratch = scratch_make()};
    static const char *const folders[] = {"a", "b", "c", "deep/d"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        write_many(&built.scratch, folders[i], i == 1 ? 2 * MANY : MANY);
    scratch_write(&built.scratch, "dir/small", "built");
    AUTO_FREE char *dir = path_join(built.scratch.dir, "dir");
    AUTO_FREE char *kept = path_join(built.scratch.dir, "kept");
    struct error err;
    assert_true(workspace_create(dir, kept, &err));
    assert_true(workspace_open(&built.workspace, dir, kept, &err));
    return built;
}

static void built_release(struct built *built)
{
    workspace_close(&built->workspace);
    scratch_release(&built->scratch);
}

static void assert_borrows(struct built *built, const struct lane_needs *needs, const char *wanted)
{
    workspace_plan_lanes(&built->workspace, needs);
    AUTO(strlist) paths = {0};
    strlist_extend(&paths, &built->workspace.plan.borrowed);
    strlist_sort(&paths);
    AUTO_FREE char *joined = strlist_join(&paths, " ");
    assert_string_equal(joined, wanted);
}

static void assert_holds(const struct workspace *workspace, const char *name, const char *wanted)
{
    AUTO_FREE char *path = path_join(workspace->dir, name);
    AUTO_FREE char *text = file_peek(path);
    assert_string_equal(text ? text : "(none)", wanted);
}

static void put(const struct workspace *workspace, const char *name, const char *text)
{
    AUTO_FREE char *path = path_join(workspace->dir, name);
    struct error err;
    assert_true(text ? file_write(path, text, &err) : tree_remove(path, &err));
}

TEST(lanes_borrow_the_largest_of_what_nothing_uses)
{
    AUTO(built) built = built_make();
    AUTO(lane_needs) needs = {.most_borrowed = 9};
    assert_borrows(&built, &needs, "a b c deep");
    STRLIST_ADD(&needs.used, "a/7", "deep");
    assert_borrows(&built, &needs, "b c deep/d");
    strlist_add(&needs.whole, "deep");
    assert_borrows(&built, &needs, "b c");
    needs.most_borrowed = 1;
    assert_borrows(&built, &needs, "b");
}

TEST(a_folder_that_held_a_file_for_a_moment_is_not_borrowed)
{
    AUTO(built) built = built_make();
    struct error err;
    assert_true(workspace_enter(&built.workspace, 0, &err));
    put(&built.workspace, "c/brief", "");
    put(&built.workspace, "c/brief", NULL);
    assert_true(workspace_leave(&built.workspace, &err));
    assert_borrows(&built, &(struct lane_needs){.most_borrowed = 9}, "a b deep");
}

static struct workspace open_lane(struct built *built)
{
    struct error err;
    workspace_plan_lanes(&built->workspace, &(struct lane_needs){.most_borrowed = 9});
    assert_true(workspace_make_lane_copy(&built->workspace, 1, &err));
    return workspace_open_lane_copy(&built->workspace, 1);
}

TEST(a_lane_copies_what_the_first_lane_comes_to_write_to)
{
    AUTO(built) built = built_make();
    struct workspace lane = open_lane(&built), *first = &built.workspace;
    lane.spare_bytes = 1 << 30;
    struct error err;
    assert_true(workspace_enter(first, 0, &err) && workspace_enter(&lane, 0, &err));
    assert_true(workspace_follow(&lane, first, &err));
    assert_true(workspace_holds(&lane, 0));
    assert_holds(&lane, "deep/d/1", "(none)");
    put(&lane, "small", "own");
    put(first, "deep/d/1", "late");
    assert_true(workspace_follow(&lane, first, &err) && workspace_enter(&lane, 0, &err));
    assert_holds(&lane, "deep/d/1", "built");
    assert_holds(&lane, "small", "own");
    assert_holds(&lane, "a/1", "(none)");

    lane.spare_bytes = 0;
    put(first, "a/1", "late");
    assert_false(workspace_follow(&lane, first, &err));
    assert_true(workspace_follow(&lane, first, &err));
    workspace_close(&lane);
}

/* The model is the text of each file, for each workload. */
TEST(each_workload_sees_its_own_changes_alone)
{
    static const char *const names[] = {"small", "a/1", "a/new", "deep/d/2", "deep/new", "new"};
    static const char *const texts[] = {NULL, "x", "yy", "zzz"};
    for (uint64_t in_lane = 0; in_lane < 2; in_lane++) {
        AUTO(built) built = built_make();
        struct workspace lane = {0}, *workspace = in_lane ? &lane : &built.workspace;
        struct error err;
        if (in_lane) {
            workspace_plan_lanes(&built.workspace, &(struct lane_needs){0});
            assert_true(workspace_make_lane_copy(&built.workspace, 1, &err));
            lane = workspace_open_lane_copy(&built.workspace, 1);
        }
        const char *model[3][COUNT_OF(names)];
        for (size_t i = 0; i < COUNT_OF(model) * COUNT_OF(names); i++)
            model[i % 3][i / 3] = text_fits("*new", names[i / 3]) ? NULL : "built";
        struct rng rng = {in_lane};
        for (int step = 0; step < 150; step++) {
            size_t workload = rng_below(&rng, 3), file = rng_below(&rng, COUNT_OF(names));
            assert_true(workspace_enter(workspace, workload, &err));
            for (size_t i = 0; i < COUNT_OF(names); i++)
                assert_holds(workspace, names[i],
                             model[workload][i] ? model[workload][i] : "(none)");
            model[workload][file] = texts[rng_below(&rng, COUNT_OF(texts))];
            put(workspace, names[file], model[workload][file]);
        }
        workspace_close(&lane);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lanes_borrow_the_largest_of_what_nothing_uses),
        cmocka_unit_test(a_folder_that_held_a_file_for_a_moment_is_not_borrowed),
        cmocka_unit_test(a_lane_copies_what_the_first_lane_comes_to_write_to),
        cmocka_unit_test(each_workload_sees_its_own_changes_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
