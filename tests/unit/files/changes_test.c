/* Telling files and outputs apart without reading or hashing more than is needed. */
#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "harness/exec/job.h"
#include "harness/files/file_states.h"
#include "tests/unit/support.h"

enum { MOST_BYTES = 200000, TRIES = 40 };

static char *draw_text(struct rng *rng)
{
    size_t length = 1 + rng_below(rng, MOST_BYTES);
    char *text = xcalloc(length + 1, 1);
    for (size_t i = 0; i < length; i++)
        text[i] = (char)('a' + rng_below(rng, 26));
    return text;
}

TEST(files_are_equal_only_in_every_byte)
{
    AUTO(scratch) scratch = scratch_make();
    AUTO_FREE char *first = path_join(scratch.dir, "first");
    AUTO_FREE char *second = path_join(scratch.dir, "second");
    assert_false(files_are_equal(first, second));
    struct rng rng = {1};
    for (int i = 0; i < TRIES; i++) {
        AUTO_FREE char *text = draw_text(&rng);
        scratch_write(&scratch, "first", text);
        scratch_write(&scratch, "second", text);
        assert_true(files_are_equal(first, second));
        text[rng_below(&rng, strlen(text))] = i % 2 ? '!' : '\0';
        scratch_write(&scratch, "second", text);
        assert_false(files_are_equal(first, second));
        assert_false(files_are_equal(second, first));
    }
}

static char *hash_in_two(const char *text, size_t cut)
{
    struct quick_hash hash;
    quick_hash_init(&hash);
    quick_hash_add(&hash, text, cut);
    quick_hash_add(&hash, text + cut, strlen(text) - cut);
    return quick_hash_finish(&hash);
}

TEST(the_quick_hash_sees_one_byte_however_the_bytes_are_cut)
{
    struct rng rng = {2};
    for (int i = 0; i < TRIES; i++) {
        AUTO_FREE char *text = draw_text(&rng);
        AUTO_FREE char *whole = hash_in_two(text, 0);
        AUTO_FREE char *cut = hash_in_two(text, rng_below(&rng, strlen(text)));
        assert_string_equal(cut, whole);
        text[rng_below(&rng, strlen(text))] = '!';
        AUTO_FREE char *changed = hash_in_two(text, 0);
        assert_string_not_equal(changed, whole);
    }
}

/* Without it, the runner takes every run's output apart word by word. */
TEST(a_job_gets_the_known_output_of_its_launches)
{
    AUTO(launch) copy = {0};
    launch_copy(&copy, &(struct launch){.known_output = (char[]){"abc"}});
    assert_string_equal(copy.known_output, "abc");
}

TEST(a_new_file_that_changes_within_a_tick_is_noticed)
{
    AUTO(scratch) scratch = scratch_make();
    AUTO_FREE char *path = path_join(scratch.dir, "input");
    AUTO(file_states) states = {0};
    scratch_write(&scratch, "input", "one");
    file_states_add(&states, path, USE_READ);
    assert_null(file_states_first_change(&states));
    scratch_write(&scratch, "input", "two");
    assert_string_equal(file_states_first_change(&states), path);
}

TEST(an_old_file_is_read_again_only_once_its_status_changes)
{
    AUTO(file_states) states = {0};
    AUTO_FREE char *shell = realpath("/bin/sh", NULL);
    file_states_add(&states, shell, USE_READ);
    string_replace(&states.marks->found, xstrdup("not what reading it would give"));
    assert_null(file_states_first_change(&states));
    states.marks->settled.st_ctime--;
    assert_string_equal(file_states_first_change(&states), shell);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_equal_only_in_every_byte),
        cmocka_unit_test(the_quick_hash_sees_one_byte_however_the_bytes_are_cut),
        cmocka_unit_test(a_job_gets_the_known_output_of_its_launches),
        cmocka_unit_test(a_new_file_that_changes_within_a_tick_is_noticed),
        cmocka_unit_test(an_old_file_is_read_again_only_once_its_status_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
