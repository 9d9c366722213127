#include "analysis/base/text.h"
#include "harness/tool/words.h"
#include "tests/unit/support.h"

static void expect_argv(const char *command, const char *expected)
{
    AUTO(strlist) env = {0};
    STRLIST_ADD(&env, "SUITE=/my suite", "N=3", "TWO=a b");
    AUTO(strlist) argv = {0};
    bool plain = words_of_command(&argv, command, &env);
    AUTO_FREE char *joined = strlist_join(&argv, "|");
    assert_string_equal(plain ? joined : "shell", expected);
}

TEST(a_plain_command_needs_no_shell)
{
    expect_argv("./prog --size=$N ${N}x $SUITE/in.lua\n", "./prog|--size=3|3x|/my suite/in.lua");
    expect_argv("lua -e 'print(\"$N\")' \"$TWO\" ''", "lua|-e|print(\"$N\")|a b|");
}

TEST(anything_else_goes_to_the_shell)
{
    const char *const commands[] = {"a | b",     "a > f",   "a *.c",  "a $(b)",
                                    "X=1 a",     "a\nb",    "a $TWO", "a $UNSET",
                                    "a ${N:-1}", "a 'open", "a ~/f",  "a # note"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        expect_argv(commands[i], "shell");
}

TEST(a_quoted_word_splits_back_to_itself)
{
    const char *word = "it's \"$odd\" \\";
    AUTO_FREE char *quoted = text_shell_word(word);
    AUTO(strlist) words = {0};
    assert_true(words_split(&words, quoted));
    assert_int_equal(words.count, 1);
    assert_string_equal(words.items[0], word);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plain_command_needs_no_shell),
        cmocka_unit_test(anything_else_goes_to_the_shell),
        cmocka_unit_test(a_quoted_word_splits_back_to_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
