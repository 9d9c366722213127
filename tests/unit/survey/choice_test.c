#include "harness/survey/derived.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/rng.h"
#include "harness/tool/command.h"
#include "tests/unit/support.h"

struct holder {
    const char *path, *source;
    double pct;
};

/* The names of what is rebuilt, or why nothing is. The rest of the time is the kernel's. */
static void expect_choice_in(double cpu_s, const struct holder *holders, const char *asked,
                             const char *expected)
{
    AUTO(survey) survey = {.files.total = 100, .cpu_s = cpu_s};
    AUTO(owners) owners = {0};
    for (; holders->path; holders++) {
        file_samples_add(&survey.files, holders->path, holders->pct);
        *ARRAY_PUSH(owners.items, owners.count) =
            (struct owner){xstrdup(holders->source), xstrdup(holders->source),
                           xstrdup(holders->source ? "1" : NULL)};
    }
    AUTO(strlist) wanted = {0};
    AUTO(strlist) rebuilt = {0};
    AUTO(choice) choice = {0};
    struct error err;
    strlist_split(&wanted, asked, ",");
    if (!choice_make(&choice, &survey, &owners, &wanted, &err)) {
        assert_non_null(strstr(err.text, expected));
        assert_non_null(strchr(expected, ' '));
        return;
    }
    for (size_t i = 0; i < choice.count; i++)
        if (choice.shares[i].action == REBUILD)
            strlist_add(&rebuilt, choice.shares[i].name);
    AUTO_FREE char *names = strlist_join(&rebuilt, ",");
    assert_string_equal(names, expected);
}

static void expect_choice(const struct holder *holders, const char *asked, const char *expected)
{
    expect_choice_in(1, holders, asked, expected);
}

#define HOLDERS(...) ((const struct holder[]){__VA_ARGS__, {0}})

static void the_largest_leads_and_small_shares_and_runtimes_are_left(void **state)
{
    (void)state;
    const struct holder *git =
        HOLDERS({"/usr/lib/libz.so.1", "zlib", 40}, {"/usr/lib/libc.so.6", "glibc", 30},
                {"/usr/bin/git", "git", 4}, {"/usr/lib/git/helper", "git", 2},
                {"/usr/lib/libstdc++.so.6", "gcc-12", 10}, {"/usr/bin/dash", "dash", 4.9});
    expect_choice(git, "", "zlib,git");
    expect_choice(git, "dash,glibc", "glibc,dash");
    expect_choice(HOLDERS({"/usr/lib/libexpat.so.1", "expat", 22},
                          {"/usr/lib/libfont.so.1", "font", 16}, {"/usr/bin/match", "font", 0}),
                  "", "expat,font");
    expect_choice(git, "zlb", "did you mean 'zlib'");
}

static void a_runtime_is_rebuilt_for_its_own_programs(void **state)
{
    (void)state;
    expect_choice(HOLDERS({"/usr/lib/gcc/cc1", "gcc-12", 80}, {"/usr/lib/libc.so.6", "glibc", 15}),
                  "", "gcc-12");
    expect_choice(HOLDERS({"/usr/bin/tool", "tool", 0.5}, {"/usr/lib/libc.so.6", "glibc", 90}), "",
                  "90% of the command's CPU time is in glibc");
}

static void the_largest_package_is_rebuilt_even_if_it_is_small(void **state)
{
    (void)state;
    expect_choice(HOLDERS({"/usr/bin/cat", "coreutils", 2}, {"/usr/bin/dash", "dash", 1.5}), "",
                  "coreutils");
}

static void what_is_in_no_package_is_named(void **state)
{
    (void)state;
    expect_choice(HOLDERS({"/opt/mine", NULL, 97}, {"/usr/bin/dash", "dash", 0.5}), "",
                  "97% of the command's CPU time is in /opt/mine");
    expect_choice(HOLDERS({"/usr/bin/cat", "coreutils", 0.5}), "",
                  "100% of the command's CPU time is in the kernel");
}

static void a_stray_sample_in_its_program_does_not_build_a_runtime(void **state)
{
    (void)state;
    expect_choice(HOLDERS({"/usr/bin/tool", "tool", 60}, {"/usr/lib/libc.so.6", "glibc", 30},
                          {"/usr/bin/getconf", "glibc", 0.1}),
                  "", "tool");
}

static void a_wrapper_is_never_the_package(void **state)
{
    (void)state;
    expect_choice(HOLDERS({WRAPPER_PATH, NULL, 60}, {"/usr/bin/gzip", "gzip", 30}), "", "gzip");
    expect_choice(HOLDERS({WRAPPER_PATH, NULL, 90}), "",
                  "90% of the command's CPU time is in the shell");
    expect_choice(HOLDERS({"/usr/bin/env", "coreutils", 0}, {"/usr/bin/gzip", "gzip", 90}),
                  "coreutils", "runs no code of");
}

static void a_named_shell_needs_a_real_share(void **state)
{
    (void)state;
    expect_choice(HOLDERS({"/usr/bin/bash", "bash", 40}), "", "bash");
    expect_choice(HOLDERS({"/usr/bin/dash", "dash", 4}, {"/usr/bin/cat", "coreutils", 2}), "",
                  "coreutils");
}

static void starting_a_program_is_no_work_of_its_package(void **state)
{
    (void)state;
    expect_choice_in(0.001, HOLDERS({"/usr/bin/cat", "coreutils", 3}), "", "takes only 1.0 ms");
    expect_choice_in(0.003, HOLDERS({"/usr/bin/gzip", "gzip", 60}), "", "gzip");
}

static void any_words_reach_the_command_as_they_were(void **state)
{
    (void)state;
    static const char *const pieces[] = {"a",  " ", "'", "\"", "$HOME", "~", "/", "/own/home", "\\",
                                         "\n", "*", "=", "#",  "`",     ";", "é", "-"};
    struct rng rng = {18};
    setenv("HOME", "/own/home", 1);
    for (int pair = 0; pair < 40; pair++) {
        AUTO(strlist) words = {0};
        AUTO(strbuf) expected = {0};
        STRLIST_ADD(&words, "printf", "[%s]");
        for (int i = 0; i < 12; i++) {
            AUTO(strbuf) word = {0};
            for (uint64_t left = rng_below(&rng, 4); left > 0; left--)
                strbuf_puts(&word, pieces[rng_below(&rng, COUNT_OF(pieces))]);
            strlist_add(&words, strbuf_text(&word));
            strbuf_printf(&expected, "[%s]", strbuf_text(&word));
        }
        AUTO_FREE char *command = derived_command(&words, false);
        AUTO_FREE char *printed = command_output(ARGV("sh", "-c", command));
        assert_non_null(printed);
        assert_string_equal(printed, expected.data);
        assert_null(strstr(command, " /own/home/"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_largest_leads_and_small_shares_and_runtimes_are_left),
        cmocka_unit_test(a_runtime_is_rebuilt_for_its_own_programs),
        cmocka_unit_test(the_largest_package_is_rebuilt_even_if_it_is_small),
        cmocka_unit_test(what_is_in_no_package_is_named),
        cmocka_unit_test(a_stray_sample_in_its_program_does_not_build_a_runtime),
        cmocka_unit_test(a_wrapper_is_never_the_package),
        cmocka_unit_test(a_named_shell_needs_a_real_share),
        cmocka_unit_test(starting_a_program_is_no_work_of_its_package),
        cmocka_unit_test(any_words_reach_the_command_as_they_were),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
