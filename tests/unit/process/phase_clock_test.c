#include "harness/process/phase_clock.h"

#include "harness/process/waiting.h"
#include "tests/unit/support.h"

/* A second passes between any two looks at it. */
static double ticking_s(void)
{
    static double now_s;
    return ++now_s;
}

TEST(an_inner_scope_takes_its_time_from_the_outer_and_the_study_gets_what_came_before_it)
{
    AUTO(scratch) scratch = scratch_make();
    struct phase_clock clock;
    const struct observer observer = {.phases = &clock};
    struct phases study = {true, {[PHASE_FETCH] = 10}};
    struct error err;
    phase_clock_start(&clock, ticking_s);
    {
        PHASE_SCOPE(&observer, PHASE_FETCH);
        phase_clock_attach(&observer, &study, scratch.dir);
        assert_true(waiting_nap(&(struct waiting){.observer = &observer}, &err));
    }
    phase_clock_detach(&observer);
    phase_switch(&observer, PHASE_PAIRS);
    const double expected[PHASES] = {[PHASE_FETCH] = 13, [PHASE_WAIT] = 1, [PHASE_PROBE] = 2};
    struct phases stored = phases_load(scratch.dir);
    assert_true(stored.known);
    assert_memory_equal(study.seconds, expected, sizeof(expected));
    assert_memory_equal(stored.seconds, expected, sizeof(expected));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            an_inner_scope_takes_its_time_from_the_outer_and_the_study_gets_what_came_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
