#include "analysis/render/sections.h"

#include <string.h>

#include "tests/unit/support.h"

/* A document with @text in every kind of section that takes text. */
static struct sections document_with(const char *text)
{
    struct sections sections = {0};
    sections_heading(&sections, "%s", text);
    sections_caption(&sections, "%s", text);
    TABLE_ADD(sections_table(&sections, "lr"), text, "n", text, "1");
    sections_item(&sections, "%s", text);
    sections_item(&sections, " %s", text)->label = xstrdup(text);
    sections_bold(&sections, "%s", text);
    return sections;
}

TEST(text_sets_sections_apart_but_not_what_belongs_together)
{
    AUTO(sections) sections = document_with("a");
    AUTO(strbuf) out = {0};
    sections_text(&out, &sections, 80);
    assert_string_equal(out.data, "== a\n\na\n  a  n\n  a  1\n\n- a\n- a\n\na\n");
}

TEST(markdown_sets_every_block_apart)
{
    AUTO(sections) sections = document_with("a");
    AUTO(strbuf) out = {0};
    sections_markdown(&out, &sections, NULL);
    assert_string_equal(
        out.data, "## a\n\na\n\n| a | n |\n|---|--:|\n| a | 1 |\n\n- a\n- **a** a\n\n**a**\n");
}

TEST(a_users_text_stays_text_in_every_format)
{
    AUTO(sections) sections = document_with("<i>\033[1m");
    AUTO(strbuf) out = {0};
    sections_markdown(&out, &sections, NULL);
    sections_page(&out, &sections, "<i>");
    assert_null(strstr(out.data, "<i>"));
    sections_text(&out, &sections, 80);
    assert_null(strchr(out.data, '\033'));
}

TEST(code_that_belongs_to_an_item_stays_in_it)
{
    AUTO(sections) sections = {0};
    sections_item(&sections, "a");
    sections_caption(&sections, "Run:")->depth = 1;
    sections_code(&sections, "b\nc");
    AUTO(strbuf) out = {0};
    sections_text(&out, &sections, 80);
    assert_string_equal(out.data, "- a\n  Run:\n    b\n    c\n");
    sections_markdown(&out, &sections, NULL);
    assert_contains(out.data, "- a\n  Run:\n\n      b\n      c\n");
    sections_page(&out, &sections, "");
    assert_contains(out.data, "<ul><li>a<p>Run:</p>\n<pre><code>b\nc</code></pre>\n</li>\n</ul>");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_sets_sections_apart_but_not_what_belongs_together),
        cmocka_unit_test(markdown_sets_every_block_apart),
        cmocka_unit_test(a_users_text_stays_text_in_every_format),
        cmocka_unit_test(code_that_belongs_to_an_item_stays_in_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
