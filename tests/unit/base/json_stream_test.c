#include "analysis/base/json_stream.h"

#include "tests/unit/support.h"

static json *random_value(struct rng *rng, int depth)
{
    static const char *const texts[] = {"", "two\nlines", "\t\"\\", "\xff\xc3", "\xc3\xa9", NULL};
    uint64_t kind = rng_below(rng, depth ? 4 : 2);
    const char *text = texts[rng_below(rng, COUNT_OF(texts))];
    if (kind < 2)
        return kind ? json_number(draw_normal(rng)) : json_string(text);
    json *parent = kind == 2 ? json_array() : json_object();
    for (uint64_t i = rng_below(rng, 4); i > 0; i--)
        if (kind == 2)
            json_push(parent, random_value(rng, depth - 1));
        else
            json_set(parent, text ? text : "key", random_value(rng, depth - 1));
    return parent;
}

static void collect(void *text, const struct strbuf *piece)
{
    strbuf_puts(text, strbuf_text(piece));
}

TEST(a_stream_prints_what_the_whole_tree_would)
{
    size_t drained_cases = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct rng shape = {seed}, ours = {seed + 1}, theirs = ours;
        AUTO(strbuf) rest = {0};
        AUTO(strbuf) streamed = {0};
        AUTO(strbuf) whole = {0};
        AUTO_JSON json *tree = json_object();
        struct json_stream stream = {&rest, .drain = &(struct drain){collect, &streamed}};
        for (uint64_t members = rng_below(&shape, 5); members > 0; members--) {
            uint64_t kind = rng_below(&shape, 3);
            json *list = json_set(tree, "k\"", kind ? random_value(&theirs, 3) : json_array());
            if (kind == 1) {
                json_stream_set(&stream, "k\"", random_value(&ours, 3));
            } else if (kind == 2) {
                json *object = json_object();
                json_set(object, "k\"", random_value(&ours, 3));
                json_stream_merge(&stream, object);
            } else {
                json_stream_list(&stream, "k\"");
            }
            for (uint64_t i = kind ? 0 : rng_below(&shape, seed % 20 ? 3 : 9000); i > 0; i--) {
                json_push(list, random_value(&theirs, 3));
                json_stream_push(&stream, random_value(&ours, 3));
                assert_in_range(rest.length, 0, 1 << 16);
            }
        }
        json_stream_end(&stream);
        drained_cases += streamed.length > 0;
        collect(&streamed, &rest);
        json_render(&whole, tree);
        assert_string_equal(streamed.data, whole.data);
    }
    assert_true(drained_cases > 0);
}

TEST(a_whole_number_is_printed_like_any_other)
{
    const double numbers[] = {0, -0.0, 1, -7, 0.5, 999999999999999, 1e15, 1e300};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        AUTO_JSON json *number = json_number(numbers[i]);
        AUTO_FREE char *text = json_print(number, false);
        AUTO_FREE char *expected = xasprintf("%.15g\n", numbers[i]);
        assert_string_equal(text, expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_prints_what_the_whole_tree_would),
        cmocka_unit_test(a_whole_number_is_printed_like_any_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
