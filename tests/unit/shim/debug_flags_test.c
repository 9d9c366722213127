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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_plain_debug_information_beside_unwind_tables_is_needless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
