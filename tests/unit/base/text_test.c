#include "analysis/base/quantity.h"
#include "analysis/base/text.h"
#include "tests/unit/support.h"

TEST(times_take_units_and_refuse_what_is_ambiguous)
{
    double seconds;
    assert_true(quantity_seconds("2m", &seconds));
    assert_near(seconds, 120, 0);
    assert_true(quantity_seconds("1.5 s", &seconds));
    assert_near(seconds, 1.5, 0);
    const char *const bad[] = {"", "1,5", "0", "-1", "nan", "inf", "0x10", "5 days", "1e300"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(quantity_seconds(bad[i], &seconds));
}

TEST(counts_refuse_signs_and_overflow)
{
    uint64_t count;
    assert_true(quantity_count("18446744073709551615", &count));
    assert_true(count == UINT64_MAX);
    assert_false(quantity_count("18446744073709551616", &count));
    assert_false(quantity_count("-1", &count));
    assert_false(quantity_count("3x", &count));
}

TEST(printable_text_keeps_accents_and_loses_escapes)
{
    AUTO_FREE char *text = text_printable("caf\xc3\xa9 \033[2J \xff \xc2\x9b \xed\xa0\x80 \xe2");
    assert_string_equal(text, "caf\xc3\xa9 ?[2J ? ? ??? ?");
}

TEST(width_counts_the_columns_of_a_terminal)
{
    /* Two wide characters, and an e with a combining accent. */
    const char *text = "\xe6\x97\xa5\xe6\x9c\xac"
                       "e\xcc\x81";
    assert_int_equal(text_width(text), 5);
    AUTO_FREE char *whole = text_shorten(text, 5);
    AUTO_FREE char *cut = text_shorten(text, 4);
    AUTO_FREE char *plain = text_shorten("abcdef", 5);
    assert_string_equal(whole, text);
    assert_string_equal(cut, "\xe6\x97\xa5..");
    assert_string_equal(plain, "abc..");
}

TEST(a_suggestion_is_the_nearest_word_or_the_whole_list)
{
    AUTO(strlist) known = {0};
    STRLIST_ADD(&known, "build", "workloads");
    AUTO_FREE char *near = text_suggest("Worklods", &known);
    AUTO_FREE char *far = text_suggest("zebra", &known);
    assert_string_equal(near, "did you mean 'workloads'?");
    assert_string_equal(far, "choose from build, workloads");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_take_units_and_refuse_what_is_ambiguous),
        cmocka_unit_test(counts_refuse_signs_and_overflow),
        cmocka_unit_test(printable_text_keeps_accents_and_loses_escapes),
        cmocka_unit_test(width_counts_the_columns_of_a_terminal),
        cmocka_unit_test(a_suggestion_is_the_nearest_word_or_the_whole_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
