/* Whole targets, measured as the harness does with every lever on: estimates that allow for
 * offsets, layouts shared out by need, and an end that depends on the samples. The noise is that of
 * recorded lockstep pairs. */
#include "analysis/stopping/goal.h"

#include <math.h>
#include <string.h>

#include "analysis/decide/budgets.h"
#include "analysis/proof/proof.h"
#include "analysis/stats/geomean.h"
#include "analysis/stopping/stopping_rule.h"
#include "tests/unit/support.h"

enum { MOST_WORKLOADS = 3, HOT = 4, MOST_LAYOUTS = 4000, PACKAGES = 13 };

struct world {
    struct rng rng;
    struct numbers noise;
    enum goal goal;
    double precision_pct;
    size_t workloads;
    double costs_pct[MOST_WORKLOADS];
    double noise_scales[MOST_WORKLOADS];
    double offset_sd;     /* of the hottest function's effects; the next has half, and so on */
    uint64_t rebuilt_pct; /* the share of the time in rebuilt code; 0 if it is not sampled */
};

/* What one target came to. */
struct result {
    struct estimate parts[MOST_WORKLOADS];
    struct estimate mean;
    enum decision_kind decision;
    double pairs;
};

struct bench {
    struct side_facts facts[2];
    struct hot_function hot[HOT];
    struct time_holder holder;
    struct side_record sides[2];
    struct workload_record workloads[MOST_WORKLOADS];
    double effects[MOST_WORKLOADS][2][HOT][4]; /* with a mean of zero over the quarters */
    struct policy policy;
    struct target_record target;
    struct study study;
};

static void bench_init(struct bench *bench, struct world *world)
{
    *bench = (struct bench){.facts = {{.origin = ORIGIN_COMMAND}, {.origin = ORIGIN_COMMAND}},
                            .policy = POLICY_INIT};
    bench->sides[0] = bench->sides[1] = (struct side_record){.hot = bench->hot, .hot_count = HOT};
    bench->holder = (struct time_holder){.provenance = MADE_REBUILT, .samples = world->rebuilt_pct};
    for (size_t side = 0; world->rebuilt_pct && side < 2; side++)
        bench->sides[side].time = (struct time_split){
            .frequency = 100, .cpu_s = 1, .holders = &bench->holder, .count = 1};
    for (size_t w = 0; w < world->workloads; w++) {
        bench->workloads[w] = (struct workload_record){.state = WORKLOAD_MEASURING,
                                                       .sides = bench->sides,
                                                       .side_count = 2,
                                                       .primary = "cpu_time",
                                                       .pairs_per_layout = 1,
                                                       .series.sides = 2};
        for (size_t f = 0; f < 2 * (size_t)HOT; f++) {
            double *own = bench->effects[w][f % 2][f / 2], mean = 0;
            for (size_t q = 0; q < 4; q++)
                mean +=
                    (own[q] = ldexp(world->offset_sd, -(int)(f / 2)) * draw_normal(&world->rng)) /
                    4;
            for (size_t q = 0; q < 4; q++)
                own[q] -= mean;
        }
    }
    bench->target = (struct target_record){
        .name = "package", .workloads = bench->workloads, .workload_count = world->workloads};
    bench->study = (struct study){.plan = {.variants.count = 2,
                                           .sides = bench->facts,
                                           .side_count = 2,
                                           .precision_pct = world->precision_pct,
                                           .time_limit_s = NAN,
                                           .margin_pct = 1,
                                           .goal = world->goal,
                                           .policy = &bench->policy,
                                           .adjusts = true},
                                  .target_count = PACKAGES};
}

static void add_pair(struct bench *bench, struct world *world, size_t w, uint32_t layout)
{
    struct series *series = &bench->workloads[w].series;
    uint8_t first = series->count % 2 ? series->pairs[series->count - 1].order[1]
                                      : (uint8_t)rng_below(&world->rng, 2);
    struct pair pair = {layout, {first, !first}, .has_offsets = true};
    /* Which side gets a recorded pair's luck is a toss-up. */
    size_t half = world->noise.count / 2;
    double logs[2] = {0, log1p(world->costs_pct[w] / 100)};
    logs[rng_below(&world->rng, 2)] +=
        world->noise_scales[w] * world->noise.items[half + rng_below(&world->rng, half)];
    for (size_t side = 0; side < 2; side++)
        for (size_t f = 0; f < HOT; f++) {
            uint32_t quarter = (uint32_t)rng_below(&world->rng, 4);
            pair.offsets[side] |= quarter << 2 * f;
            logs[side] += bench->effects[w][side][f][quarter];
        }
    series_add_pair(series, &pair);
    for (size_t side = 0; side < 2; side++)
        series_set(series, series->count - 1, "cpu_time", side, 1e8 * exp(logs[side]));
}

static void measure_together(struct bench *bench, struct world *world)
{
    AUTO(goal_state) state = {0};
    AUTO(numbers) unit_s = {0};
    for (size_t w = 0; w < world->workloads; w++)
        numbers_add(&unit_s, 1);
    for (uint32_t layout = 1; !state.stop && layout < MOST_LAYOUTS; layout++) {
        for (size_t w = 0; w < world->workloads; w++)
            if (goal_wants(&state, &bench->target, w, layout))
                add_pair(bench, world, w, layout);
        if (goal_is_due(&state, layout))
            goal_update(&state, &bench->study, &bench->target, &unit_s, layout);
    }
    assert_int_not_equal(state.stop, STOP_NONE);
}

static void measure_apart(struct bench *bench, struct world *world)
{
    for (size_t w = 0; w < world->workloads; w++) {
        struct stopping_rule rule = {0};
        for (uint32_t layout = 1; !rule.stop; layout++) {
            add_pair(bench, world, w, layout);
            stopping_rule_update(&rule, &bench->study.plan, &bench->workloads[w], 0);
        }
    }
}

static struct result measure(struct world *world)
{
    struct bench bench;
    bench_init(&bench, world);
    (world->goal ? measure_together : measure_apart)(&bench, world);
    const struct plan *plan = &bench.study.plan;
    struct result result = {0};
    for (size_t w = 0; w < world->workloads; w++) {
        bool has_zeros;
        result.parts[w] = method_of(plan)->estimate(plan, &bench.workloads[w], "cpu_time",
                                                    (struct quotient){.side = 1}, &has_zeros);
        result.pairs += (double)result.parts[w].pairs;
        series_release(&bench.workloads[w].series);
    }
    result.mean = geomean_shared(result.parts, world->workloads);
    AUTO(budget_tests)
    tests = budget_tests_for(plan->goal == GOAL_DECISIONS, &bench.policy, "package", PACKAGES,
                             &result.mean, result.parts, world->workloads);
    double rebuilt_pct = time_rebuilt_pct(bench.workloads);
    budget_tests_dilute(&tests, &bench.policy, PACKAGES,
                        (double[MOST_WORKLOADS]){rebuilt_pct, rebuilt_pct, rebuilt_pct},
                        world->workloads);
    result.decision = budget_tests_decide(&tests);
    for (size_t w = 0; w < world->workloads; w++)
        estimate_release(&result.parts[w]);
    return result;
}

static struct world world_of(uint64_t seed, enum goal goal, size_t workloads, double cost_pct)
{
    return (struct world){{seed},
                          recorded_noise(),
                          goal,
                          0.5,
                          workloads,
                          {cost_pct, cost_pct, cost_pct},
                          {0.5, 0.25, 1},
                          0.015,
                          0};
}

static void world_release(struct world *world)
{
    numbers_release(&world->noise);
}

static bool covers(const struct estimate *estimate, double truth_pct)
{
    struct interval interval = estimate_interval(estimate);
    return interval.low_pct <= truth_pct && truth_pct <= interval.high_pct;
}

/* Of the mean, and of the workloads. All have the same cost. */
static void check_coverage(struct world *world, size_t studies)
{
    double means = 0, parts = 0, pairs = 0, bias = 0, share = 100 / (double)studies;
    for (size_t study = 0; study < studies; study++) {
        struct result result = measure(world);
        means += share * covers(&result.mean, world->costs_pct[0]);
        for (size_t w = 0; w < world->workloads; w++)
            parts +=
                share * covers(&result.parts[w], world->costs_pct[0]) / (double)world->workloads;
        pairs += result.pairs / (double)studies;
        bias += (100 * expm1(result.mean.value) - world->costs_pct[0]) / (double)studies;
    }
    print_message("%s, %zu workloads at %+g%%, to %g, offsets %g: %.0f pairs; coverage %.1f%% for "
                  "the mean, %.1f%% for workloads; bias %+.3f\n",
                  goal_names[world->goal], world->workloads, world->costs_pct[0],
                  world->precision_pct, 100 * world->offset_sd, pairs, means, parts, bias);
    assert_near(means, 95.5, 2);
    assert_near(parts, 95.5, 2);
}

TEST(allowing_for_offsets_keeps_the_coverage)
{
    static const double precisions[] = {1, 0.5, 0.25}, offset_sds[] = {0, 0.005, 0.015};
    for (size_t i = 0; i < 9; i++) {
        AUTO(world) world = world_of(i, GOAL_WORKLOADS, 1, 2);
        world.precision_pct = precisions[i / 3];
        world.offset_sd = offset_sds[i % 3];
        check_coverage(&world, 2000);
    }
}

TEST(sharing_layouts_out_by_need_keeps_the_coverage)
{
    for (size_t i = 0; i < 2; i++) {
        AUTO(world) world = world_of(20 + i, GOAL_PACKAGES, 3, 2);
        world.precision_pct = i ? 0.25 : 0.5;
        check_coverage(&world, 2000);
    }
}

TEST(stopping_when_decided_keeps_the_coverage)
{
    static const double costs_pct[] = {0, 1, 2, 3};
    for (size_t i = 0; i < 8; i++) {
        AUTO(world) world = world_of(30 + i, GOAL_DECISIONS, i < 4 ? 1 : 3, costs_pct[i % 4]);
        check_coverage(&world, 2000);
    }
}

/* Each package lies just outside the zone, where a wrong decision is likeliest: with its mean below
 * it or above, or with one workload above that of the worst. */
TEST(few_studies_have_a_wrong_decision)
{
    enum { STUDIES = 400 };
    size_t wrong = 0;
    AUTO(world) world = world_of(40, GOAL_DECISIONS, 1, 0);
    for (size_t study = 0; study < STUDIES; study++) {
        bool any = false;
        for (size_t package = 0; package < PACKAGES; package++) {
            static const double costs_pct[][MOST_WORKLOADS] = {
                {1.49, 1.49, 1.49}, {2.51, 2.51, 2.51}, {4.49, 0, 0}, {5.51, -1, -1}};
            size_t kind = package % 4;
            world.workloads = kind > 1 ? MOST_WORKLOADS : 1 + package % MOST_WORKLOADS;
            memcpy(world.costs_pct, costs_pct[kind], sizeof(world.costs_pct));
            any |= measure(&world).decision != (kind % 2 ? DECISION_OPT_OUT : DECISION_KEEP);
        }
        wrong += any;
    }
    print_message("a wrong decision in %zu of %d studies of %d packages\n", wrong, STUDIES,
                  PACKAGES);
    assert_true(wrong <= STUDIES / 20);
}

TEST(a_package_at_its_very_budget_is_decided)
{
    AUTO(world) world = world_of(50, GOAL_DECISIONS, 2, 2);
    for (int study = 0; study < 5; study++)
        assert_int_not_equal(measure(&world).decision, DECISION_UNDECIDED);
}

static struct result measure_diluted(double cost_pct, uint64_t rebuilt_pct)
{
    AUTO(world) world = world_of(70, GOAL_DECISIONS, 1, cost_pct);
    world.offset_sd = 0;
    world.rebuilt_pct = rebuilt_pct;
    return measure(&world);
}

TEST(a_diluted_package_is_measured_until_its_scaled_bound_keeps_it)
{
    struct result plain = measure_diluted(0.2, 90), diluted = measure_diluted(0.2, 9);
    assert_int_equal(plain.decision, DECISION_KEEP);
    assert_int_equal(diluted.decision, DECISION_KEEP);
    assert_true(diluted.pairs > 2 * plain.pairs);
}

TEST(measuring_ends_when_dilution_rules_keeping_out)
{
    struct result over = measure_diluted(1, 9), unseen = measure_diluted(0, 1);
    assert_int_equal(over.decision, DECISION_UNDECIDED);
    assert_int_equal(unseen.decision, DECISION_UNDECIDED);
    assert_true(fmax(over.pairs, unseen.pairs) < 100);
    assert_int_equal(measure_diluted(3, 9).decision, DECISION_OPT_OUT);
}

TEST(the_noisy_workload_gets_the_pairs)
{
    AUTO(world) world = world_of(60, GOAL_PACKAGES, 3, 1);
    world.offset_sd = 0;
    world.precision_pct = 0.2;
    struct result result = measure(&world);
    assert_true(estimate_half_width(&result.mean) <= 0.2);
    assert_near((double)result.parts[2].pairs / (double)result.parts[1].pairs, 4, 1.5);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_package_at_its_very_budget_is_decided),
        cmocka_unit_test(a_diluted_package_is_measured_until_its_scaled_bound_keeps_it),
        cmocka_unit_test(measuring_ends_when_dilution_rules_keeping_out),
        cmocka_unit_test(the_noisy_workload_gets_the_pairs),
    };
    const struct CMUnitTest simulations[] = {
        cmocka_unit_test(allowing_for_offsets_keeps_the_coverage),
        cmocka_unit_test(sharing_layouts_out_by_need_keeps_the_coverage),
        cmocka_unit_test(stopping_when_decided_keeps_the_coverage),
        cmocka_unit_test(few_studies_have_a_wrong_decision),
    };
    if (wants_simulations(argc, argv))
        return cmocka_run_group_tests(simulations, NULL, NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
