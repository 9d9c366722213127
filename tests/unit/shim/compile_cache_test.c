/* The cache as a build without a tracer uses it. Most tests have a shell script for a compiler. */
#include "harness/shim/compile_cache.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/shim/compile_store.h"
#include "harness/tool/command.h"
#include "tests/unit/support.h"

enum outcome { RAN, SKIPPED };

static void shell(const char *script)
{
    struct error err;
    if (!command_run(&(struct command){.argv = ARGV("sh", "-ec", script)}, &err))
        fail_msg("%s", err.text);
}

/* Goes to the workspace with that @number, which gets a source unless it has one. */
static void enter(const struct scratch *scratch, unsigned number)
{
    AUTO_FREE char *dir = xasprintf("%s/fedcba98765%05u", scratch->dir, number);
    AUTO_FREE char *store = path_join(scratch->dir, "store");
    struct error err;
    assert_true(dir_create(dir, &err) && dir_create(store, &err) && chdir(dir) == 0);
    setenv("PWD", dir, 1);
    if (!path_exists("a.c"))
        assert_true(file_write("a.c", "int a;\n", &err));
}

static enum outcome run(const char *const *argv, bool is_probe, int expected_status)
{
    AUTO_FREE char *workspace = getcwd(NULL, 0);
    AUTO(strlist) command = {0};
    AUTO(strlist) preprocess = {0};
    strlist_add_all(&command, argv);
    STRLIST_ADD(&preprocess, "cc", "-E", "-P", "a.c");
    const struct compile_request request = {workspace, &command, &preprocess, "a.c", is_probe};
    int status = -1;
    double saved_s = -1;
    struct error err;
    assert_true(compile_cache_run(&(struct compile_cache){"../store", "salt", false}, &request,
                                  &status, &saved_s, &err));
    assert_int_equal(status, expected_status);
    return saved_s < 0 ? RAN : SKIPPED;
}

static enum outcome run_script(const char *script)
{
    return run(ARGV("/bin/sh", "-c", script), false, 0);
}

#define COPY "cat a.c >a.o"

TEST(a_run_is_skipped_in_another_workspace_until_its_environment_changes)
{
    AUTO(scratch) scratch = scratch_make();
    enter(&scratch, 1);
    assert_int_equal(run_script(COPY), RAN);
    enter(&scratch, 2);
    setenv("MAKEFLAGS", "-j7", 1);
    assert_int_equal(run_script(COPY), SKIPPED);
    shell("cmp a.c a.o");
    setenv("CPATH", "elsewhere", 1);
    assert_int_equal(run_script(COPY), RAN);
    unsetenv("CPATH");
}

TEST(a_run_that_a_footprint_cannot_describe_is_never_skipped)
{
    static const char *const scripts[] = {"cat a.c >>a.o",
                                          "cat a.c >../outside.o",
                                          "cat /proc/uptime >a.o",
                                          "head -c 1 /dev/urandom >a.o",
                                          "TZ=UTC date >a.o",
                                          "ln -sf a.c link.o",
                                          "rm -f hard.o; ln a.c hard.o",
                                          "mkdir -p made; rmdir made",
                                          "cat header >a.o; echo $$ >header",
                                          "exec 2>/dev/null; sh -c 'kill -9 $$'; cat a.c >a.o",
                                          "cat dated >a.o"};
    AUTO(scratch) scratch = scratch_make();
    enter(&scratch, 1);
    shell("echo >header; echo __TIME__ >dated");
    for (size_t i = 0; i < 2 * COUNT_OF(scripts); i++)
        if (run_script(scripts[i / 2]) != RAN)
            fail_msg("%s", scripts[i / 2]);
    for (const char *const *flag = ARGV("-", "-fplugin=x", "-fprofile-use=x"); *flag; flag++)
        for (int time = 0; time < 2; time++)
            assert_int_equal(run(ARGV("/bin/sh", "-c", COPY, *flag), false, 0), RAN);
}

TEST(only_a_probes_lasting_failure_is_kept)
{
    static const struct {
        const char *message;
        bool is_probe;
        enum outcome second;
    } cases[] = {{"error: unknown type", false, RAN},
                 {"error: unknown type", true, SKIPPED},
                 {"error: writing: No space left on device", true, RAN},
                 {"error: out of memory", true, RAN}};
    AUTO(scratch) scratch = scratch_make();
    enter(&scratch, 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *const *argv =
            ARGV("/bin/sh", "-c", "echo \"expected $0\" >&2; exit 1", cases[i].message);
        assert_int_equal(run(argv, cases[i].is_probe, 1), RAN);
        assert_int_equal(run(argv, cases[i].is_probe, 1), cases[i].second);
    }
}

TEST(a_damaged_result_is_a_miss)
{
    static const char *const damages[] = {"echo changed in place >>a.o", "rm ../store/*.0",
                                          "truncate -s -1 ../store/*-?",
                                          "truncate -s 0 ../store/*"};
    AUTO(scratch) scratch = scratch_make();
    enter(&scratch, 1);
    assert_int_equal(run_script(COPY), RAN);
    for (size_t i = 0; i < COUNT_OF(damages); i++) {
        shell(damages[i]);
        unlink("a.o");
        assert_int_equal(run_script(COPY), RAN);
        shell("cmp a.c a.o");
    }
    assert_int_equal(run_script(COPY), SKIPPED);
}

/* The compiler is the oracle. Headers come, go and change in the folders that it searches. */
TEST(after_any_edit_the_object_is_the_compilers)
{
    static const char *const values[] = {NULL, "1", "2", "\"$PWD\"[sizeof(\"$PWD\") - 2]"};
    AUTO(scratch) scratch = scratch_make();
    struct rng rng = {1};
    uint64_t held[2] = {0, 1};
    size_t skipped = 0;
    for (unsigned step = 0; step < 24; step++) {
        enter(&scratch, step);
        shell("mkdir 0 1; printf '#include <h>\\nint f(void) { return V; }\\n' >a.c");
        size_t edited = rng_below(&rng, 2);
        held[edited] = edited + rng_below(&rng, COUNT_OF(values) - edited);
        for (size_t i = 0; i < 2; i++) {
            AUTO_FREE char *script =
                held[i] ? xasprintf("cat >%zu/h <<E\n#define V %s\nE", i, values[held[i]]) : NULL;
            if (script)
                shell(script);
        }
        skipped += run(ARGV("/usr/bin/env", "cc", "-O2", "-I0", "-I1", "-c", "a.c"), false, 0);
        shell("cc -O2 -I0 -I1 -c a.c -o right.o; cmp a.o right.o");
    }
    assert_in_range(skipped, 4, 23);
}

TEST(pruning_keeps_what_the_build_used_and_the_newest_of_the_rest)
{
    enum { OLD = 120, USED = 2, KEPT = 100 + 3 * USED };
    AUTO(scratch) scratch = scratch_make();
    time_t began = time(NULL) + 10;
    for (int i = 0; i < OLD + USED; i++) {
        AUTO_FREE char *slot = xasprintf("%03d-0", i);
        AUTO_FREE char *output = xasprintf("%s.0", slot);
        AUTO_FREE char *path = path_join(scratch.dir, slot);
        scratch_write(&scratch, slot, "");
        scratch_write(&scratch, output, "");
        struct timespec used = {began - OLD + i, 0};
        assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){used, used}, 0), 0);
    }
    scratch_write(&scratch, "121-0.draft-x", "");
    scratch_write(&scratch, "orphan-0.0", "");
    compile_store_prune(scratch.dir, (struct timespec){began, 0});
    AUTO(strlist) left = {0};
    dir_find(&left, scratch.dir, "*");
    assert_int_equal(left.count, 2 * (KEPT + USED));
    assert_string_equal(path_base(left.items[0]), "014-0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_is_skipped_in_another_workspace_until_its_environment_changes),
        cmocka_unit_test(a_run_that_a_footprint_cannot_describe_is_never_skipped),
        cmocka_unit_test(only_a_probes_lasting_failure_is_kept),
        cmocka_unit_test(a_damaged_result_is_a_miss),
        cmocka_unit_test(after_any_edit_the_object_is_the_compilers),
        cmocka_unit_test(pruning_keeps_what_the_build_used_and_the_newest_of_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
