/* How much of a run's wall time is put down to waiting for a CPU. The times are in seconds. */
#include "harness/exec/child.h"
#include "tests/unit/support.h"

static void the_runners_delay_on_a_shared_cpu_delays_the_run(void **state)
{
    (void)state;
    struct child_usage usage = {.delay_s = 15, .runner_delay_s = 11};
    assert_float_equal(child_usage_delay(&usage, 20), 20, 1e-6);
    assert_float_equal(child_usage_delay(&usage, 50), 26, 1e-6);
}

static void the_runners_wait_behind_the_run_hides_no_sleep(void **state)
{
    (void)state;
    struct child_usage usage = {.runner_delay_s = 3};
    assert_float_equal(child_usage_delay(&usage, 4), 0, 1e-6);
}

static void idle_time_is_no_delay(void **state)
{
    (void)state;
    struct child_usage usage = {.delay_s = 15, .runner_delay_s = 11, .idle_s = 12};
    assert_float_equal(child_usage_delay(&usage, 20), 8, 1e-6);
    assert_float_equal(child_usage_delay(&usage, 10), 0, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_runners_delay_on_a_shared_cpu_delays_the_run),
        cmocka_unit_test(the_runners_wait_behind_the_run_hides_no_sleep),
        cmocka_unit_test(idle_time_is_no_delay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
