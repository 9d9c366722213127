#include "harness/shim/debug_flags.h"

#include "tests/unit/support.h"

TEST(only_plain_debug_information_beside_unwind_tables_is_needless)
{
    static const struct {
        const char *line;
        bool asks, is_needless;
    } cases[] = {
        {"-O2 -c a.c", false, false},
        {"-g -O2", true, true},
        {"-ggdb3 -grecord-gcc-switches -fasynchronous-unwind-tables", true, true},
        {"-g -Wa,--gsframe", true, true},
        {"-g -g0", false, false},
        {"-g0 -g1", true, true},
        {"-grecord-gcc-switches -gz", false, false},
        {"-g -gdwarf-2", true, false},
        {"-g -gsplit-dwarf", true, false},
        {"-gbtf", true, false},
        {"-Wa,--gdwarf-5", true, false},
        {"-g -fno-asynchronous-unwind-tables", true, false},
        {"-g -ffreestanding", true, false},
        {"-g -target bpf", true, false},
        {"-g --target=bpfel", true, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(strlist) args = {0};
        strlist_split(&args, cases[i].line, " ");
        if (debug_flags_ask_for_any(&args) != cases[i].asks ||
            debug_flags_are_needless(&args) != cases[i].is_needless)
            fail_msg("%s", cases[i].line);
    }
}

TEST(a_mere_remark_of_dwz_is_no_reason_to_build_again)
{
    assert_false(
        debug_flags_are_missed("dwz: debian/a/usr/bin/a: .debug_info section not present"));
    assert_false(debug_flags_are_missed("a.c:1:1: error: unknown type name"));
    assert_true(debug_flags_are_missed("dh_dwz: error: dwz -- usr/bin/a returned exit code 1"));
    assert_true(debug_flags_are_missed("FAILED: load BTF from vmlinux: No data available"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_plain_debug_information_beside_unwind_tables_is_needless),
        cmocka_unit_test(a_mere_remark_of_dwz_is_no_reason_to_build_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
