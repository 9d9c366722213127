/* The choice of a schedule, against model workloads. */
#include "harness/probe/pilot.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/study/codes.h"
#include "tests/unit/support.h"

struct model {
    double refill_us; /* CPU time lost at the start of each turn */
    double waiting;   /* the share of wall time off the CPU */
    double rivals;    /* busy processes on the same CPU */
    double rss_kib;
    double slow_chance; /* of a pair taking half as long again */
    double drift;       /* by which each pair is slower than the last */
    double slowness;
    bool spares_turns;
    bool by_the_clock;
    bool shares_a_file;
    struct rng rng;
    int lockstep_pairs;
};

static bool probe_model(void *context, uint64_t turn_us, struct pilot_reading *reading,
                        struct error *err)
{
    (void)err;
    struct model *model = context;
    double cpu_s = rng_unit(&model->rng) < model->slow_chance ? 0.3 : 0.2;
    cpu_s *= exp(model->slowness += model->drift);
    if (turn_us)
        cpu_s *= model->by_the_clock ? 0.5 : fmin(3.2, 1 + model->refill_us / (double)turn_us);
    model->lockstep_pairs += turn_us != 0;
    double delayed_s = cpu_s * model->rivals;
    *reading = (struct pilot_reading){.cost = cpu_s,
                                      .wall_s = cpu_s / (1 - model->waiting) + delayed_s,
                                      .waiting_share = model->waiting,
                                      .rss_kib = model->rss_kib,
                                      .broke = turn_us && model->shares_a_file};
    return true;
}

static uint64_t turn_for(struct model *model, double budget_s, const char *code)
{
    struct schedule_choice choice;
    struct error err;
    assert_true(pilot_choose(&(struct pilot){probe_model, model, budget_s, 1e6, SHORTEST_TURN_US,
                                             .spares_turns = model->spares_turns},
                             &choice, &err));
    if (code)
        assert_string_equal(choice.reason->code, code);
    note_free_at(&choice.reason);
    return choice.turn_us;
}

TEST(a_small_working_set_gets_the_shortest_turn_after_a_short_pilot)
{
    struct model model = {.refill_us = 30};
    assert_int_equal(turn_for(&model, NAN, CODE_TURNS_SOUND), SHORTEST_TURN_US);
    assert_int_equal(model.lockstep_pairs, 1);
}

TEST(a_quiet_host_keeps_turns_in_reserve_after_a_short_pilot)
{
    for (int percent = 0; percent < 20; percent += 3) {
        struct model model = {.refill_us = percent * SHORTEST_TURN_US / 100.0,
                              .spares_turns = true};
        assert_int_equal(turn_for(&model, NAN, CODE_TURNS_IN_RESERVE),
                         (percent > 10 ? 4 : 1) * SHORTEST_TURN_US);
        assert_int_equal(model.lockstep_pairs, 1);
    }
    struct model noisy = {.drift = 0.04, .spares_turns = true};
    assert_int_equal(turn_for(&noisy, NAN, CODE_TURNS_SOUND), SHORTEST_TURN_US);
}

TEST(eviction_lengthens_the_turn_and_then_rules_lockstep_out)
{
    assert_int_equal(
        turn_for(&(struct model){.refill_us = 0.3 * SHORTEST_TURN_US}, NAN, CODE_TURNS_SOUND),
        4 * SHORTEST_TURN_US);
    struct model heavy = {.refill_us = 5 * SHORTEST_TURN_US, .spares_turns = true};
    assert_int_equal(turn_for(&heavy, NAN, CODE_EVICTS_CACHE), 0);
}

TEST(without_time_only_a_mild_inflation_is_projected_to_a_longer_turn)
{
    struct model noisy = {.refill_us = 0.3 * SHORTEST_TURN_US, .drift = 0.04};
    assert_int_equal(turn_for(&noisy, 0.1, CODE_TURNS_PROJECTED), 4 * SHORTEST_TURN_US);
    assert_int_equal(
        turn_for(&(struct model){.refill_us = 0.8 * SHORTEST_TURN_US}, 0.1, CODE_EVICTS_CACHE), 0);
}

TEST(what_cannot_be_stopped_or_doubled_goes_sequential)
{
    assert_int_equal(turn_for(&(struct model){.waiting = 0.4}, NAN, CODE_WAITS), 0);
    assert_int_equal(turn_for(&(struct model){.by_the_clock = true}, NAN, CODE_WORKS_BY_CLOCK), 0);
    assert_int_equal(turn_for(&(struct model){.shares_a_file = true}, NAN, CODE_BREAKS_TOGETHER),
                     0);
    struct model large = {.rss_kib = 9e5};
    assert_int_equal(turn_for(&large, NAN, CODE_TOO_LARGE_TOGETHER), 0);
    assert_int_equal(large.lockstep_pairs, 0);
}

TEST(waiting_for_the_cpu_is_not_waiting)
{
    assert_int_equal(turn_for(&(struct model){.rivals = 2}, NAN, CODE_TURNS_SOUND),
                     SHORTEST_TURN_US);
    assert_int_equal(turn_for(&(struct model){.rivals = 2, .waiting = 0.4}, NAN, CODE_WAITS), 0);
}

TEST(a_jumpy_machine_rarely_misleads_it)
{
    struct model light = {.refill_us = 30, .slow_chance = 0.2, .rng = {1}};
    struct model heavy = {.refill_us = 5 * SHORTEST_TURN_US, .slow_chance = 0.2, .rng = {2}};
    int declined = 0, declined_in_haste = 0, accepted = 0;
    for (int i = 0; i < 1000; i++) {
        declined += turn_for(&light, NAN, NULL) == 0;
        declined_in_haste += turn_for(&light, 0.5, NULL) == 0;
        accepted += turn_for(&heavy, NAN, NULL) != 0;
    }
    assert_in_range(declined, 0, 30);
    assert_in_range(declined_in_haste, 0, 30);
    assert_in_range(accepted, 0, 10);
}

static bool allows_lanes(struct model *model, const char *code)
{
    bool sound;
    struct note *reason;
    struct error err;
    struct pilot pilot = {probe_model, model, NAN, .shortest_turn_us = SHORTEST_TURN_US};
    assert_true(pilot_try_lanes(&pilot, &sound, &reason, &err));
    assert_string_equal(reason->code, code);
    note_free_at(&reason);
    return sound;
}

TEST(lanes_that_change_the_metric_or_clash_are_declined)
{
    assert_true(
        allows_lanes(&(struct model){.refill_us = 0.08 * SHORTEST_TURN_US}, CODE_LANES_SOUND));
    assert_false(
        allows_lanes(&(struct model){.refill_us = 0.12 * SHORTEST_TURN_US}, CODE_LANES_DISTURB));
    assert_false(allows_lanes(&(struct model){.by_the_clock = true}, CODE_LANES_DISTURB));
    assert_false(allows_lanes(&(struct model){.shares_a_file = true}, CODE_LANES_CLASH));
}

TEST(a_short_budget_does_not_let_one_slow_pair_decline_lanes)
{
    struct model model = {.slow_chance = 0.2, .rng = {3}};
    struct pilot pilot = {probe_model, &model, 0.1, .shortest_turn_us = SHORTEST_TURN_US};
    int declined = 0;
    for (int i = 0; i < 1000; i++) {
        bool sound;
        AUTO_NOTE struct note *reason = NULL;
        struct error err;
        assert_true(pilot_try_lanes(&pilot, &sound, &reason, &err));
        declined += !sound;
    }
    assert_in_range(declined, 0, 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_working_set_gets_the_shortest_turn_after_a_short_pilot),
        cmocka_unit_test(a_quiet_host_keeps_turns_in_reserve_after_a_short_pilot),
        cmocka_unit_test(eviction_lengthens_the_turn_and_then_rules_lockstep_out),
        cmocka_unit_test(without_time_only_a_mild_inflation_is_projected_to_a_longer_turn),
        cmocka_unit_test(what_cannot_be_stopped_or_doubled_goes_sequential),
        cmocka_unit_test(waiting_for_the_cpu_is_not_waiting),
        cmocka_unit_test(a_jumpy_machine_rarely_misleads_it),
        cmocka_unit_test(lanes_that_change_the_metric_or_clash_are_declined),
        cmocka_unit_test(a_short_budget_does_not_let_one_slow_pair_decline_lanes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
