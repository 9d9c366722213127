/* The choice of a turn, against model hosts. */
#include "harness/probe/turn_choice.h"

#include <math.h>

#include "analysis/stats/estimate.h"
#include "tests/unit/support.h"

enum { SHORTEST_US = 1000, LANES = 2, MOST_PAIRS = 400 };

struct model {
    double host_sd;  /* of a whole run's log time; turns leave a share of it */
    double lane_gap; /* by which the second lane is slower */
    double cost;     /* of the second side */
    struct rng rng;
    struct turn_choice choice;
    struct pair_ratio pairs[MOST_PAIRS];
    size_t count;
};

static const double layout_sd = 0.01;
static const struct turn_choice spares_turns = {.starts_whole = true, .minds_cost = true};

static void model_release(struct model *model)
{
    turn_choice_release(&model->choice);
}

/* Runs @count more pairs, and returns how many of them had the turn @wanted_us. */
static size_t run_pairs(struct model *model, size_t count, uint64_t wanted_us)
{
    size_t found = 0;
    model->choice.shortest_us = SHORTEST_US;
    for (uint64_t turn_us = 0; count--; model->count++) {
        size_t lane = model->count % LANES;
        turn_us = model->count % 2 ? turn_us : turn_choice_next(&model->choice, NAN);
        double left = turn_us == WHOLE_RUNS ? 1 : (double)turn_us / 16000, cpu_ns[2];
        double shared = sqrt(1 - left * left) * model->host_sd * draw_normal(&model->rng);
        for (size_t side = 0; side < 2; side++)
            cpu_ns[side] = 1e8 * exp(shared + left * model->host_sd * draw_normal(&model->rng) +
                                     layout_sd * draw_normal(&model->rng) +
                                     (double)lane * model->lane_gap + (double)side * model->cost);
        turn_choice_add(&model->choice, lane, turn_us, cpu_ns, 2);
        model->pairs[model->count] = (struct pair_ratio){.log_ratio = log(cpu_ns[1] / cpu_ns[0]),
                                                         .unit = (uint32_t)model->count};
        found += turn_us == wanted_us;
    }
    return found;
}

TEST(a_quiet_host_gets_whole_runs_even_if_its_lanes_differ)
{
    size_t whole = 0;
    for (uint64_t seed = 0; seed < 50; seed++) {
        AUTO(model) model = {.lane_gap = 0.1, .rng = {seed}};
        assert_int_equal(run_pairs(&model, 12, SHORTEST_US), 12);
        whole += run_pairs(&model, 200, WHOLE_RUNS);
    }
    assert_in_range(whole, 50 * 160, 50 * 200);
}

TEST(a_host_that_becomes_noisy_gets_short_turns_within_a_few_pairs)
{
    for (uint64_t seed = 0; seed < 50; seed++) {
        AUTO(model) model = {.rng = {seed}};
        run_pairs(&model, 100, WHOLE_RUNS);
        model.host_sd = 0.15;
        assert_in_range(run_pairs(&model, 100, WHOLE_RUNS), 0, 12);
        assert_int_equal(run_pairs(&model, 100, SHORTEST_US), 100);
    }
}

TEST(a_cost_above_the_spread_gets_no_turns_until_the_host_becomes_noisy)
{
    for (uint64_t seed = 0; seed < 50; seed++) {
        AUTO(model) model = {.cost = -0.06, .rng = {seed}, .choice = spares_turns};
        assert_int_equal(run_pairs(&model, 200, WHOLE_RUNS), 200);
        model.host_sd = 0.15;
        assert_in_range(run_pairs(&model, 100, WHOLE_RUNS), 0, 30);
        assert_int_equal(run_pairs(&model, 100, WHOLE_RUNS), 0);
    }
}

TEST(a_cost_below_the_hosts_noise_soon_gets_turns)
{
    size_t whole = 0;
    for (uint64_t seed = 0; seed < 50; seed++) {
        AUTO(model) model = {.host_sd = 0.03, .cost = 0.01, .rng = {seed}, .choice = spares_turns};
        whole += run_pairs(&model, 100, WHOLE_RUNS);
    }
    assert_in_range(whole, 50 * 8, 50 * 12);
}

TEST(the_choice_does_not_depend_on_which_side_is_faster)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        AUTO(model) slower = {.host_sd = 0.005, .cost = 0.05, .rng = {seed}};
        AUTO(model) faster = {.host_sd = 0.005, .cost = -0.05, .rng = {seed}};
        assert_int_equal(run_pairs(&slower, 100, WHOLE_RUNS), run_pairs(&faster, 100, WHOLE_RUNS));
    }
}

TEST(a_spread_that_offsets_explain_is_no_room_for_noise)
{
    AUTO(model) model = {.host_sd = 0.02, .rng = {1}};
    run_pairs(&model, 100, WHOLE_RUNS);
    assert_int_equal(turn_choice_next(&model.choice, NAN), 4 * SHORTEST_US);
    assert_int_equal(turn_choice_next(&model.choice, 1e-5), SHORTEST_US);
}

TEST(intervals_over_chosen_turns_cover_the_cost)
{
    enum { STUDIES = 1000 };
    static const double host_sds[] = {0, 0.005, 0.02};
    for (size_t kind = 0; kind < 2 * COUNT_OF(host_sds); kind++) {
        size_t covered = 0;
        double bias_pct = 0;
        for (uint64_t seed = 0; seed < STUDIES; seed++) {
            AUTO(model) model = {.host_sd = host_sds[kind / 2], .cost = 0.02, .rng = {seed}};
            model.choice.starts_whole = kind % 2;
            model.choice.minds_cost = true;
            run_pairs(&model, 40, WHOLE_RUNS);
            AUTO(estimate) estimate = estimate_pairs(model.pairs, model.count);
            struct interval interval = estimate_interval(&estimate);
            double cost_pct = 100 * expm1(model.cost);
            covered += interval.low_pct < cost_pct && cost_pct < interval.high_pct;
            bias_pct += ((interval.low_pct + interval.high_pct) / 2 - cost_pct) / STUDIES;
        }
        assert_in_range(covered, 930, 975);
        assert_true(fabs(bias_pct) < 0.05);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quiet_host_gets_whole_runs_even_if_its_lanes_differ),
        cmocka_unit_test(a_host_that_becomes_noisy_gets_short_turns_within_a_few_pairs),
        cmocka_unit_test(a_cost_above_the_spread_gets_no_turns_until_the_host_becomes_noisy),
        cmocka_unit_test(a_cost_below_the_hosts_noise_soon_gets_turns),
        cmocka_unit_test(the_choice_does_not_depend_on_which_side_is_faster),
        cmocka_unit_test(a_spread_that_offsets_explain_is_no_room_for_noise),
        cmocka_unit_test(intervals_over_chosen_turns_cover_the_cost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
