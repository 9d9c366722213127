#include "harness/survey/command_name.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/study/study.h"
#include "tests/unit/support.h"

static char *name_of(const char *server, const char *command, const char *input)
{
    char *name = command_name(&(struct survey){
        .command = (char *)command, .server = (char *)server, .input = (char *)input});
    assert_true(study_name_is_valid(name));
    assert_true(text_fits("?*-+([0-9a-f])", name));
    return name;
}

static void expect_start(const char *server, const char *command, const char *start)
{
    AUTO_FREE char *name = name_of(server, command, NULL);
    *strrchr(name, '-') = '\0';
    assert_string_equal(name, start);
}

TEST(a_name_shows_programs_and_options_but_no_argument)
{
    expect_start(NULL, "jq '.[] | .id' big.json", "jq");
    expect_start(NULL, "/usr/bin/xz -d --keep /home/alice/private.xz", "xz-d-keep");
    expect_start(NULL, "env LEVEL=9 gzip -c data", "gzip-c");
    expect_start(NULL, "cd data; sort -n big | gzip -1", "sort-gzip");
    expect_start(NULL, "mysql -phunter2 -u alice", "mysql-u");
    expect_start("nbdkit -f memory 1G", "nbdcopy nbd://localhost null:", "nbdkit-nbdcopy");
}

TEST(any_script_gets_a_short_valid_name)
{
    expect_start(NULL, "\"$HOME\"/.hidden 'open", "script");
    expect_start(NULL, "'./caf\xe9 au lait'", "script");
    expect_start(NULL, "a-program-with-a-very-long-name-indeed -x", "a-program-with-a-very-lo");
}

TEST(other_commands_servers_and_inputs_give_other_names)
{
    AUTO(index) seen = {0};
    for (size_t i = 0; i < 300; i++) {
        AUTO_FREE char *text = xasprintf("prog %zu", i / 3);
        AUTO_FREE char *name =
            name_of(i % 3 == 1 ? text : NULL, i % 3 ? "prog" : text, i % 3 == 2 ? text : NULL);
        assert_true(index_set(&seen, name, i) == NOT_INDEXED);
    }
}

static void expect_same(const char *first, const char *home, const char *second)
{
    setenv("HOME", "/home/alice", 1);
    AUTO_FREE char *one = name_of(NULL, first, NULL);
    setenv("HOME", home, 1);
    AUTO_FREE char *other = name_of(NULL, second, NULL);
    assert_string_equal(one, other);
}

TEST(a_name_depends_on_no_secret_and_no_home)
{
    expect_same("sum data", "/home/alice", "sum data");
    expect_same("sum /home/alice/data", "/home/bob", "sum /home/bob/data");
    expect_same("env API_TOKEN=first-hunter2 sum", "/home/alice",
                "env API_TOKEN=other-hunter3 sum");
    expect_same("tool --password first-hunter2", "/home/alice", "tool --password other-hunter3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_shows_programs_and_options_but_no_argument),
        cmocka_unit_test(any_script_gets_a_short_valid_name),
        cmocka_unit_test(other_commands_servers_and_inputs_give_other_names),
        cmocka_unit_test(a_name_depends_on_no_secret_and_no_home),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
