/* How the sides' copies of many inputs change sides. */
#include "harness/workspace/inputs.h"

#include <string.h>
#include <sys/stat.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "tests/unit/support.h"

enum { FILES = 320, PAIRS = 20, LARGE_BYTES = 200000 };

static ino_t first_sides_inode(const struct scratch *scratch, size_t file)
{
    AUTO_FREE char *path = xasprintf("%s/a/%zu", scratch->dir, file);
    struct stat info;
    assert_int_equal(stat(path, &info), 0);
    return info.st_ino;
}

/* File 0 is large. */
static void add_files(struct inputs *inputs, const struct scratch *scratch)
{
    AUTO_FREE char *large = memset(xcalloc(LARGE_BYTES + 1, 1), 'x', LARGE_BYTES);
    for (size_t file = 0; file < FILES; file++) {
        AUTO(strlist) copies = {0};
        for (const char *side = "ab"; *side; side++) {
            AUTO_FREE char *name = xasprintf("%c/%zu", *side, file);
            scratch_write(scratch, name, file ? "small" : large);
            strlist_take(&copies, path_join(scratch->dir, name));
        }
        inputs_add(inputs, path_base(copies.items[0]), &copies);
    }
    inputs_compare(inputs);
}

TEST(many_small_files_are_shared_fairly_by_few_exchanges)
{
    AUTO(scratch) scratch = scratch_make();
    AUTO(inputs) inputs = {0};
    add_files(&inputs, &scratch);
    ino_t own[FILES], last[FILES];
    size_t held[FILES] = {0};
    for (size_t file = 0; file < FILES; file++)
        own[file] = last[file] = first_sides_inode(&scratch, file);
    for (uint64_t pair = 0; pair < PAIRS; pair++) {
        inputs_shuffle(&inputs, &(struct strlist){0}, 1, pair);
        size_t kept = 0, moved = 0;
        for (size_t file = 0; file < FILES; file++) {
            ino_t now = first_sides_inode(&scratch, file);
            kept += now == own[file];
            held[file] += now == own[file];
            moved += now != last[file];
            last[file] = now;
        }
        assert_in_range(kept, FILES / 3, 2 * FILES / 3);
        assert_in_range(moved, 1, pair ? FILES / 8 : FILES);
    }
    assert_int_equal(held[0], PAIRS / 2);
    for (size_t file = 1; file < FILES; file++)
        assert_in_range(held[file], 1, PAIRS - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_small_files_are_shared_fairly_by_few_exchanges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
