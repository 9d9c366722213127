#include "harness/distro/root_sharing.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "tests/unit/support.h"

static void add_file(const struct scratch *area, const char *name, const char *text, mode_t mode,
                     time_t time)
{
    AUTO_FREE char *path = path_join(area->dir, name);
    scratch_write(area, name, text);
    assert_int_equal(chmod(path, mode), 0);
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){{time, 0}, {time, 0}}, 0), 0);
}

/* Returns how many names the new root's file usr/bin/tool has once its files are shared. */
static nlink_t count_links_after_sharing(const struct scratch *area)
{
    AUTO_FREE char *root = path_join(area->dir, "bb.new");
    AUTO_FREE char *path = path_join(root, "usr/bin/tool");
    struct error err;
    struct stat info;
    add_file(area, "bb.new/usr/bin/tool", "code", 0755, 1);
    AUTO_FREE char *folder = path_dir(path);
    assert_int_equal(utimensat(AT_FDCWD, folder, (struct timespec[]){{7, 0}, {7, 0}}, 0), 0);
    assert_true(root_share_files(root, NULL, &err));
    assert_int_equal(stat(folder, &info), 0);
    assert_int_equal(info.st_mtim.tv_sec, 7);
    AUTO_FREE char *text = file_peek(path);
    assert_string_equal(text, "code");
    assert_int_equal(stat(path, &info), 0);
    return info.st_nlink;
}

TEST(a_file_is_shared_only_with_the_same_file_of_a_finished_root)
{
    static const struct {
        const char *name, *text;
        mode_t mode;
        time_t time;
        nlink_t links;
    } others[] = {
        {"aa/usr/bin/tool", "code", 0755, 1, 2},     {"aa/usr/bin/tool", "edoc", 0755, 1, 1},
        {"aa/usr/bin/tool", "code", 0644, 1, 1},     {"aa/usr/bin/tool", "code", 0755, 2, 1},
        {"aa.new/usr/bin/tool", "code", 0755, 1, 1}, {"aa.apt/usr/bin/tool", "code", 0755, 1, 1},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        AUTO(scratch) area = scratch_make();
        add_file(&area, others[i].name, others[i].text, others[i].mode, others[i].time);
        assert_int_equal(count_links_after_sharing(&area), others[i].links);
    }
}

TEST(the_search_goes_on_after_a_root_with_another_version)
{
    AUTO(scratch) area = scratch_make();
    add_file(&area, "aa/usr/bin/tool", "edoc", 0755, 1);
    add_file(&area, "cc/usr/bin/tool", "code", 0755, 1);
    assert_int_equal(count_links_after_sharing(&area), 2);
}

TEST(a_file_outside_the_roots_is_never_shared)
{
    AUTO(scratch) area = scratch_make();
    AUTO_FREE char *outside = path_join(area.dir, "system");
    AUTO_FREE char *link = path_join(area.dir, "aa/usr/bin");
    add_file(&area, "system/tool", "code", 0755, 1);
    scratch_write(&area, "aa/usr/other", "");
    assert_int_equal(symlink(outside, link), 0);
    assert_int_equal(count_links_after_sharing(&area), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_is_shared_only_with_the_same_file_of_a_finished_root),
        cmocka_unit_test(the_search_goes_on_after_a_root_with_another_version),
        cmocka_unit_test(a_file_outside_the_roots_is_never_shared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
