/* Whether two sides did the same work, from what they print and write. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "analysis/base/text.h"
#include "harness/pair/same_work.h"
#include "tests/unit/support.h"

enum { PAIRS = 40, NEVER = -1 };

/* What a side produces in a pair. NULL is nothing, not even an empty file. */
typedef char *producer(size_t side, size_t pair, struct rng *rng);

static void add_pair(struct same_work *work, enum product_kind kind, char *const *texts)
{
    struct outcome outcomes[2] = {0};
    for (size_t side = 0; side < 2; side++)
        if (texts[side])
            products_add(&outcomes[side].products, kind, NULL, texts[side], strlen(texts[side]),
                         side ? "side1" : "side0");
    same_work_add(work, outcomes, 2);
    for (size_t side = 0; side < 2; side++)
        outcome_release(&outcomes[side]);
}

/* The pair after which the sides are known to differ. */
static int first_alarm(enum product_kind kind, producer *produce, uint64_t seed)
{
    AUTO(same_work) work = {0};
    struct rng rng = {seed};
    for (size_t pair = 0; pair < PAIRS; pair++) {
        AUTO_FREE char *first = produce(0, pair, &rng);
        AUTO_FREE char *second = produce(1, pair, &rng);
        add_pair(&work, kind, (char *const[]){first, second});
        if (same_work_judge(&work, 2, pair + 1 == PAIRS).side)
            return (int)pair;
    }
    return NEVER;
}

static bool differ(enum product_kind kind, const char *first, const char *second)
{
    AUTO(same_work) work = {0};
    for (int pair = 0; pair < 3; pair++)
        add_pair(&work, kind, (char *const[]){(char *)first, (char *)second});
    return same_work_judge(&work, 2, true).side;
}

TEST(a_steady_difference_is_found_in_output_errors_and_files)
{
    static const char *const pairs[][2] = {
        {"", "error: giving up\n"},  {"10 records\n", "5 records\n"}, {"a\nb\n", "a\n"},
        {"done: 100%", "done: 50%"}, {"n=10,t=0.5s", "n=5,t=0.5s"},   {"sum 9f3a", "sum 9f3b"}};
    for (enum product_kind kind = 0; kind <= PRODUCT_FILE; kind++)
        for (size_t i = 0; i < COUNT_OF(pairs); i++)
            assert_true(differ(kind, pairs[i][0], pairs[i][1]));
    assert_true(differ(PRODUCT_FILE, "result\n", NULL));
}

TEST(times_and_the_sides_own_paths_are_no_difference)
{
    AUTO_FREE char *now = xasprintf("at %lld", (long long)time(NULL));
    AUTO_FREE char *later = xasprintf("at %lld123", (long long)time(NULL) + 5);
    const char *const pairs[][2] = {{"started 12:00:59\n", "started 12:01:00\n"},
                                    {"in  9 ms", "in 10 ms"},
                                    {"in 0.12s.", "in 0.13s."},
                                    {"81.5 MB/s", "80.1 MB/s"},
                                    {"/cache/side0/x.c", "/cache/side1/x.c"},
                                    {now, later}};
    for (enum product_kind kind = 0; kind <= PRODUCT_FILE; kind++)
        for (size_t i = 0; i < COUNT_OF(pairs); i++)
            assert_false(differ(kind, pairs[i][0], pairs[i][1]));
}

TEST(a_log_may_hold_statistics_but_standard_output_is_a_result)
{
    static const char *const pairs[][2] = {
        {"user 0.12", "user 0.13"}, {"at 0x401136", "at 0x40113a"}, {"time: 12", "time: 13"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        assert_false(differ(PRODUCT_ERRORS, pairs[i][0], pairs[i][1]));
        assert_true(differ(PRODUCT_OUTPUT, pairs[i][0], pairs[i][1]));
    }
}

TEST(binary_files_are_compared_by_how_much_they_hold)
{
    enum { SIZE = 4096 };
    const struct {
        size_t size, filled;
        bool differs;
    } cases[] = {{SIZE, SIZE - 9, false}, {SIZE / 2, SIZE / 2 - 1, true}, {SIZE, SIZE / 2, true}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char bytes[2][SIZE] = {0};
        memset(bytes[0], 'a', SIZE - 1);
        memset(bytes[1], 'b', cases[i].filled);
        AUTO(same_work) work = {0};
        struct outcome outcomes[2] = {0};
        for (size_t side = 0; side < 2; side++)
            products_add(&outcomes[side].products, PRODUCT_FILE, "out", bytes[side],
                         side ? cases[i].size : SIZE, NULL);
        for (int pair = 0; pair < 3; pair++)
            same_work_add(&work, outcomes, 2);
        assert_int_equal(same_work_judge(&work, 2, true).side, cases[i].differs);
        outcome_release(&outcomes[0]);
        outcome_release(&outcomes[1]);
    }
}

/* A process id, a temporary name, and a clock in a form of its own that ticks every few runs. */
static char *untidy_log(size_t side, size_t pair, struct rng *rng)
{
    return xasprintf("[%u] wrote /tmp/x%c%c at %zu\n100 records\n", (unsigned)rng_below(rng, 99999),
                     'a' + (int)rng_below(rng, 26), 'a' + (int)rng_below(rng, 26),
                     1200 + (2 * pair + side) / 7);
}

static char *untidy_log_of_less(size_t side, size_t pair, struct rng *rng)
{
    AUTO_FREE char *log = untidy_log(side, pair, rng);
    return text_replace(log, "100 records", side ? "50 records" : "100 records");
}

static char *clock_alone(size_t side, size_t pair, struct rng *rng)
{
    (void)rng;
    return xasprintf("%zu\n", 1200 + (2 * pair + side) / 7);
}

static char *random_words(size_t side, size_t pair, struct rng *rng)
{
    (void)side, (void)pair;
    struct strbuf text = {0};
    for (uint64_t lines = 20 + rng_below(rng, 10); lines; lines--)
        strbuf_printf(&text, "%c%c\n", 'a' + (int)rng_below(rng, 26),
                      'a' + (int)rng_below(rng, 26));
    return strbuf_take(&text);
}

static char *fewer_random_words(size_t side, size_t pair, struct rng *rng)
{
    char *text = random_words(side, pair, rng);
    text[strlen(text) / (1 + side)] = '\0';
    return text;
}

TEST(what_varies_between_runs_of_one_side_is_allowed_for_and_hides_nothing_else)
{
    for (uint64_t seed = 0; seed < 20; seed++)
        for (enum product_kind kind = 0; kind <= PRODUCT_FILE; kind++) {
            assert_int_equal(first_alarm(kind, untidy_log, seed), NEVER);
            assert_int_equal(first_alarm(kind, clock_alone, seed), NEVER);
            assert_int_equal(first_alarm(kind, random_words, seed), NEVER);
            assert_int_equal(first_alarm(kind, untidy_log_of_less, seed), 5);
            assert_int_equal(first_alarm(kind, fewer_random_words, seed), 11);
        }
}

static char *odd_once(size_t side, size_t pair, struct rng *rng)
{
    (void)rng;
    return xstrdup(side && pair == 5 ? "oops\n" : "fine\n");
}

static char *odd_often(size_t side, size_t pair, struct rng *rng)
{
    (void)rng;
    return xstrdup(side && pair % 3 == 2 ? "oops\n" : "fine\n");
}

TEST(one_stray_message_is_forgiven_but_no_stray_result_and_no_habit)
{
    assert_int_equal(first_alarm(PRODUCT_ERRORS, odd_once, 0), NEVER);
    assert_int_equal(first_alarm(PRODUCT_OUTPUT, odd_once, 0), 6);
    assert_int_equal(first_alarm(PRODUCT_ERRORS, odd_often, 0), 29);
}

static char *odd_by_chance(size_t side, size_t pair, struct rng *rng)
{
    (void)side, (void)pair;
    return xstrdup(rng_below(rng, 4) ? "fine\n" : "retrying\nfine\n");
}

TEST(a_message_that_comes_by_chance_on_both_sides_seldom_passes_for_a_difference)
{
    int alarms = 0;
    for (uint64_t seed = 0; seed < 1000; seed++)
        alarms += first_alarm(PRODUCT_ERRORS, odd_by_chance, seed) != NEVER;
    assert_in_range(alarms, 0, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_difference_is_found_in_output_errors_and_files),
        cmocka_unit_test(times_and_the_sides_own_paths_are_no_difference),
        cmocka_unit_test(a_log_may_hold_statistics_but_standard_output_is_a_result),
        cmocka_unit_test(binary_files_are_compared_by_how_much_they_hold),
        cmocka_unit_test(
            what_varies_between_runs_of_one_side_is_allowed_for_and_hides_nothing_else),
        cmocka_unit_test(one_stray_message_is_forgiven_but_no_stray_result_and_no_habit),
        cmocka_unit_test(
            a_message_that_comes_by_chance_on_both_sides_seldom_passes_for_a_difference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
