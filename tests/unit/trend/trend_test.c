/* The nightly gate, by simulation: 50 workloads, each measured to +/-0.5 points. The thresholds
 * were tuned on other seeds. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/base/quantity.h"
#include "analysis/base/text.h"
#include "analysis/trend/trend.h"
#include "tests/unit/support.h"

enum { WORKLOADS = 50, NIGHTS = 100, QUIET_HISTORIES = 20, STEPS = 300, FIRST_SEED = 1001 };

struct weather {
    double spread;     /* between nights, which their intervals do not show */
    double wild;       /* the chance that a result is off by 3 points as well */
    bool either_way;   /* and not only upwards */
    bool moving;       /* the source changes every night */
    size_t processors; /* on one of which a night lands; their costs are a point apart */
};

struct history {
    struct summary nights[NIGHTS];
    struct summary_target targets[NIGHTS][WORKLOADS];
    struct summary_result results[NIGHTS][WORKLOADS];
    char names[WORKLOADS][8];
};

/* The first workload steps up by 1.5 points on the night @step. */
static void draw(struct history *history, struct rng *rng, struct weather weather, size_t step)
{
    static char *traits[][TRAIT_WORKLOAD] = {{"a", "", "", "", ""}, {"b", "", "", "", ""}};
    static char *models[] = {"0", "1", "2", "3"};
    for (size_t night = 0; night < NIGHTS; night++) {
        size_t processor = rng_below(rng, MAX(weather.processors, 1));
        history->nights[night] = (struct summary){
            .started = "2026-01-01", .targets = history->targets[night], .target_count = WORKLOADS};
        for (size_t i = 0; i < WORKLOADS; i++) {
            double error = 0.005 / 1.96, truth = 0.0004 * (double)i + 0.01 * (double)processor +
                                                 (!i && night >= step ? 0.015 : 0);
            double wild = weather.either_way && rng_below(rng, 2) ? -0.03 : 0.03;
            double value = truth + error * draw_normal(rng) + weather.spread * draw_normal(rng) +
                           (rng_unit(rng) < weather.wild ? wild : 0);
            snprintf(history->names[i], sizeof(history->names[i]), "p%zu", i);
            history->results[night][i] =
                (struct summary_result){"main",
                                        "fp against omit",
                                        "",
                                        "",
                                        RESULT_MEASURED,
                                        value,
                                        error * exp(0.12 * draw_normal(rng)),
                                        .framed_pct = 80};
            history->targets[night][i] =
                (struct summary_target){history->names[i],
                                        models[processor],
                                        {traits[weather.moving && night % 2], TRAIT_WORKLOAD},
                                        false,
                                        &history->results[night][i],
                                        .result_count = 1};
        }
    }
}

static bool alarms(const struct history *history, size_t nights, const char *label)
{
    AUTO(trend) trend = trend_of(history->nights, nights, &(struct policy)POLICY_INIT);
    for (size_t i = 0; i < trend.alarms; i++)
        if (!label || text_equal(trend.events[i].track->label, label))
            return true;
    return false;
}

/* $FPAB_TEST_SEEDS says how many, and $FPAB_TEST_FIRST_SEED from where. */
static uint64_t setting(const char *name, uint64_t otherwise)
{
    uint64_t value;
    return getenv(name) && quantity_count(getenv(name), &value) ? value : otherwise;
}

static void check(struct weather weather, int most_false_alarms, int least_caught_pct)
{
    AUTO_FREE struct history *history = xcalloc(1, sizeof(*history));
    uint64_t seeds = setting("FPAB_TEST_SEEDS", 1),
             first = setting("FPAB_TEST_FIRST_SEED", FIRST_SEED);
    int worst = 0, all = 0, caught = 0;
    for (uint64_t seed = first; seed < first + seeds; seed++) {
        struct rng rng = {rng_derive(seed, "nights", 0)};
        int false_alarms = 0;
        for (int i = 0; i < QUIET_HISTORIES; i++) {
            draw(history, &rng, weather, NIGHTS);
            for (size_t nights = 1; nights <= NIGHTS; nights++)
                false_alarms += alarms(history, nights, NULL);
        }
        for (int i = 0; i < STEPS; i++) {
            size_t step = 10 + rng_below(&rng, 60);
            draw(history, &rng, weather, step);
            caught += alarms(history, step + 2, "p0/main") || alarms(history, step + 3, "p0/main");
        }
        worst = MAX(worst, false_alarms);
        all += false_alarms;
    }
    double caught_pct = 100.0 * caught / STEPS / (double)seeds;
    print_message("false alarms in %d nights: %.2f on average, %d at most; %.1f%% of steps caught "
                  "within 3 nights\n",
                  QUIET_HISTORIES * NIGHTS, all / (double)seeds, worst, caught_pct);
    assert_in_range(worst, 0, most_false_alarms);
    assert_true(caught_pct >= least_caught_pct);
}

TEST(the_gate_is_quiet_and_quick_when_intervals_tell_all)
{
    check((struct weather){0}, 4, 95);
}

TEST(the_gate_is_quiet_and_quick_when_nights_scatter_beyond_their_intervals)
{
    check((struct weather){.spread = 0.0025}, 4, 95);
}

TEST(the_gate_is_quiet_and_quick_with_a_wild_night_now_and_then)
{
    check((struct weather){.spread = 0.001, .wild = 0.002}, 4, 95);
}

TEST(and_when_wild_nights_go_either_way_and_the_source_never_rests)
{
    check((struct weather){0.001, 0.002, true, .moving = true}, 4, 95);
}

TEST(and_when_each_night_lands_on_one_of_four_processors)
{
    check((struct weather){0.001, 0.002, .processors = 4}, 4, 88);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest simulations[] = {
        cmocka_unit_test(the_gate_is_quiet_and_quick_when_intervals_tell_all),
        cmocka_unit_test(the_gate_is_quiet_and_quick_when_nights_scatter_beyond_their_intervals),
        cmocka_unit_test(the_gate_is_quiet_and_quick_with_a_wild_night_now_and_then),
        cmocka_unit_test(and_when_wild_nights_go_either_way_and_the_source_never_rests),
        cmocka_unit_test(and_when_each_night_lands_on_one_of_four_processors),
    };
    return wants_simulations(argc, argv) ? cmocka_run_group_tests(simulations, NULL, NULL) : 0;
}
