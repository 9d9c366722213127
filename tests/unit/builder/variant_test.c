#include "harness/builder/variant.h"
#include "tests/unit/support.h"

static void expect_flags(const char *name, char *triplet, bool takes_leaf_flag,
                         const char *expected)
{
    struct variant *variant;
    struct error err;
    assert_true(variant_parse(&variant, name, &(struct suite){0}, &err));
    AUTO(strlist) flags = {0};
    variant_flags(variant, &flags,
                  &(struct toolchain){.triplet = triplet, .takes_leaf_flag = takes_leaf_flag});
    AUTO_FREE char *line = strlist_join(&flags, " ");
    variant_free(variant);
    assert_string_equal(line, expected);
}

TEST(each_architecture_gets_its_own_frame_flags)
{
    expect_flags("fp", "aarch64-linux-gnu", true,
                 "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer");
    expect_flags("fp-nonleaf", "riscv64-linux-gnu", false, "-fno-omit-frame-pointer");
    expect_flags("fp+lto", "s390x-linux-gnu", false, "-mbackchain -flto=auto");
    expect_flags("omit", "s390x-linux-gnu", false, "-mno-backchain");
    expect_flags("default", "s390x-linux-gnu", false, "");
}

TEST(libraries_are_never_trained)
{
    struct variant *variant;
    struct error err;
    assert_true(variant_parse(&variant, "fp-package+pgo+lto", &(struct suite){0}, &err));
    assert_string_equal(variant_of_libraries(variant)->name, "omit+lto");
    variant_free(variant);
}

TEST(a_suites_own_sframe_still_means_what_the_suite_says)
{
    expect_flags("omit+sframe", "x86_64-linux-gnu", true, "-fomit-frame-pointer -Wa,--gsframe");
    struct suite suite = {.definitions = &(struct definition){.name = "sframe"},
                          .definition_count = 1};
    struct variant *variant;
    struct error err;
    assert_true(variant_parse(&variant, "omit+sframe", &suite, &err));
    assert_false(variant->facts.sframe);
    variant_free(variant);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_architecture_gets_its_own_frame_flags),
        cmocka_unit_test(libraries_are_never_trained),
        cmocka_unit_test(a_suites_own_sframe_still_means_what_the_suite_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
