/* The nightly gate, by simulation: 50 workloads, each measured to +/-0.5 points. */
#include <math.h>
#include <stdio.h>

#include "analysis/base/text.h"
#include "analysis/trend/trend.h"
#include "tests/unit/support.h"

enum { WORKLOADS = 50, NIGHTS = 100 };

struct weather {
    double spread; /* between nights, which their intervals do not show */
    double wild;   /* the chance that a night is off by 3 points as well */
};

struct history {
    struct summary nights[NIGHTS];
    struct summary_target targets[NIGHTS][WORKLOADS];
    struct summary_result results[NIGHTS][WORKLOADS];
    char names[WORKLOADS][8];
};

/* The first workload steps up by 1.5 points on the night @step, with no known cause. */
static void draw(struct history *history, struct rng *rng, struct weather weather, size_t step)
{
    static char *traits[] = {"", "", "", "", ""};
    for (size_t night = 0; night < NIGHTS; night++) {
        history->nights[night] =
            (struct summary){"2026-01-01", 0, SUMMARY_RULES, history->targets[night], WORKLOADS};
        for (size_t i = 0; i < WORKLOADS; i++) {
            double error = 0.005 / 1.96,
                   truth = 0.0004 * (double)i + (!i && night >= step ? 0.015 : 0);
            double value = truth + error * draw_normal(rng) + weather.spread * draw_normal(rng) +
                           (rng_unit(rng) < weather.wild ? 0.03 : 0);
            snprintf(history->names[i], sizeof(history->names[i]), "p%zu", i);
            history->results[night][i] =
                (struct summary_result){"main",
                                        "fp against omit",
                                        "",
                                        "",
                                        RESULT_MEASURED,
                                        value,
                                        error * exp(0.12 * draw_normal(rng)),
                                        80};
            history->targets[night][i] = (struct summary_target){
                history->names[i], "model", {traits, 5}, false, &history->results[night][i], 1};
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

static void check(struct weather weather)
{
    skip_unless_slow();
    enum { QUIET_HISTORIES = 20, STEPS = 300 };
    AUTO_FREE struct history *history = xcalloc(1, sizeof(*history));
    struct rng rng = {7};
    int false_alarms = 0, caught = 0;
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
    print_message("false alarms on %d of %d nights; %d of %d steps caught within 3 nights\n",
                  false_alarms, QUIET_HISTORIES * NIGHTS, caught, STEPS);
    assert_in_range(false_alarms, 0, QUIET_HISTORIES * NIGHTS / 100);
    assert_in_range(caught, STEPS * 9 / 10, STEPS);
}

TEST(the_gate_is_quiet_and_quick_when_intervals_tell_all)
{
    check((struct weather){0, 0});
}

TEST(the_gate_is_quiet_and_quick_when_nights_scatter_beyond_their_intervals)
{
    check((struct weather){0.0025, 0});
}

TEST(the_gate_is_quiet_and_quick_with_a_wild_night_now_and_then)
{
    check((struct weather){0.001, 0.002});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gate_is_quiet_and_quick_when_intervals_tell_all),
        cmocka_unit_test(the_gate_is_quiet_and_quick_when_nights_scatter_beyond_their_intervals),
        cmocka_unit_test(the_gate_is_quiet_and_quick_with_a_wild_night_now_and_then),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
