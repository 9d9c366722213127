#include "analysis/stopping/goal.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/decide/budgets.h"
#include "analysis/decide/decision.h"
#include "analysis/findings/dilution.h"
#include "analysis/proof/proof.h"
#include "analysis/stats/geomean.h"
#include "analysis/stats/sequential.h"
#include "analysis/stopping/stopping_rule.h"
#include "analysis/study/codes.h"

/* A workload that looks quiet by chance gets the pairs to show otherwise. */
static const double min_share = 0.125;
/* Without a zone, an estimate may lie on its very budget. */
static const double least_room_pct = 0.01;

/* The workloads that are in a target's mean, on one side. */
struct parts {
    size_t count;
    size_t *places; /* in the target */
    struct estimate *estimates;
    double *unit_s;
    double *needed; /* units in all */
    struct estimate mean;
    bool settled; /* each has enough units to stop, and no total that tells another story */
};

static void parts_release(struct parts *parts)
{
    for (size_t i = 0; i < parts->count; i++)
        estimate_release(&parts->estimates[i]);
    free(parts->places);
    free(parts->estimates);
    free(parts->unit_s);
    free(parts->needed);
}

static bool counts(const struct plan *plan, const struct target_record *target,
                   const struct workload_record *workload)
{
    return workload->state != WORKLOAD_FAILED && workload->primary &&
           !proof_is_invalid(plan, target, workload);
}

static double units_of(const struct workload_record *workload)
{
    return floor((double)series_count(&workload->series, true) /
                 fmax((double)workload->pairs_per_layout, 1));
}

bool goal_applies(const struct plan *plan, const struct target_record *target)
{
    bool open = false;
    for (size_t i = 0; i < target->workload_count && plan->goal; i++) {
        const struct workload_record *workload = &target->workloads[i];
        AUTO(proof) proof = proof_of(plan, target, workload);
        bool counted = counts(plan, target, workload);
        if ((counted && workload->single_layout) || workload->doublings ||
            (plan->goal == GOAL_DECISIONS && !(counted && proof.status == PROOF_PROVEN)))
            return false;
        open |= counted && !workload->first_pairs;
    }
    return open;
}

static struct parts parts_of(const struct plan *plan, const struct target_record *target,
                             size_t side, const struct numbers *unit_s)
{
    size_t most = target->workload_count;
    struct parts parts = {.places = xcalloc(most, sizeof(size_t)),
                          .estimates = xcalloc(most, sizeof(struct estimate)),
                          .unit_s = xcalloc(most, sizeof(double)),
                          .needed = xcalloc(most, sizeof(double)),
                          .settled = true};
    for (size_t i = 0; i < most; i++) {
        const struct workload_record *workload = &target->workloads[i];
        if (!counts(plan, target, workload))
            continue;
        bool has_zeros;
        struct estimate estimate = method_of(plan)->estimate(
            plan, workload, workload->primary, (struct quotient){.side = side}, &has_zeros);
        bool total_differs = stopping_rule_total_differs(plan, workload, side);
        parts.settled &= estimate.units >= MIN_UNITS_TO_STOP && !total_differs;
        parts.places[parts.count] = i;
        parts.unit_s[parts.count] = fmax(numbers_at(unit_s, i), 1e-6);
        parts.needed[parts.count] = total_differs ? 2 * (double)estimate.units : 0;
        parts.estimates[parts.count++] = estimate;
    }
    parts.mean = geomean_shared(parts.estimates, parts.count);
    return parts;
}

/* By what factor the variance of an undecided test must shrink, if its estimate holds. */
static double shrinkage_to_decide(const struct budget_tests *tests, size_t test)
{
    double budget_pct = tests->items[test].budget_pct;
    struct interval interval = budget_tests_interval(tests, test);
    if (interval.change_pct <= budget_pct)
        interval = budget_tests_scaled(tests, test);
    double room = fmax(fabs(interval.change_pct - budget_pct) + tests->zone_pct, least_room_pct);
    return pow((interval.high_pct - interval.low_pct) / 2 / room, 2);
}

/* Adds the units that @test takes to @needed, and returns the time that they take. */
static double plan_test(const struct parts *parts, const struct budget_tests *tests, size_t test,
                        double *needed)
{
    double shrinkage = shrinkage_to_decide(tests, test), seconds = 0;
    AUTO_FREE double *units = xcalloc(parts->count, sizeof(*units));
    if (test)
        units[test - 1] = shrinkage * (double)parts->estimates[test - 1].units;
    else
        allocation_units(units, parts->estimates, parts->unit_s, parts->count, shrinkage);
    for (size_t i = 0; i < parts->count; i++) {
        seconds += fmax(0, units[i] - (double)parts->estimates[i].units) * parts->unit_s[i];
        if (needed)
            needed[i] = fmax(needed[i], units[i]);
    }
    return seconds;
}

/* How many packages will be over budget when scaled is not known yet, so it allows for all. */
static void dilute(struct budget_tests *tests, const struct parts *parts, const struct plan *plan,
                   const struct target_record *target, size_t packages)
{
    AUTO(numbers) rebuilt_pcts = {0};
    for (size_t i = 0; i < parts->count; i++) {
        const struct workload_record *workload = &target->workloads[parts->places[i]];
        numbers_add(&rebuilt_pcts, dilution_rebuilt_pct(workload, time_rebuilt_pct(workload)));
    }
    budget_tests_dilute(tests, plan->policy, packages, rebuilt_pcts.items, parts->count);
}

/* Whether it is clear that dilution will leave the package undecided. */
static bool is_hopeless(const struct budget_tests *tests)
{
    size_t test;
    enum dilution dilution = budget_tests_dilution(tests, &test);
    return dilution == DILUTION_TOO_GREAT ||
           (dilution &&
            budget_decide(budget_tests_scaled(tests, test), tests->items[test].budget_pct,
                          tests->zone_pct) == DECISION_OPT_OUT);
}

/* One test that is over its budget is enough for an opt-out, and keeping takes all of them. */
static bool pursue_decision(struct parts *parts, const struct study *study,
                            const struct target_record *target, bool scales)
{
    const struct plan *plan = &study->plan;
    size_t packages = MAX(study->target_count, plan->all_targets.count);
    AUTO(budget_tests)
    tests = budget_tests_for(true, plan->policy, target->name, packages, &parts->mean,
                             parts->estimates, parts->count);
    bool clear_as_measured = budget_tests_decide(&tests) != DECISION_UNDECIDED;
    if (scales)
        dilute(&tests, parts, plan, target, packages);
    size_t nearest = SIZE_MAX;
    double least_s = INFINITY;
    for (size_t test = 0; test < tests.count; test++) {
        double seconds = plan_test(parts, &tests, test, NULL);
        if (budget_tests_interval(&tests, test).change_pct > tests.items[test].budget_pct &&
            seconds < least_s) {
            nearest = test;
            least_s = seconds;
        }
    }
    for (size_t test = 0; test < tests.count; test++)
        if (nearest == SIZE_MAX || test == nearest)
            plan_test(parts, &tests, test, parts->needed);
    return clear_as_measured &&
           (budget_tests_decide(&tests) != DECISION_UNDECIDED || is_hopeless(&tests));
}

static bool pursue_precision(struct parts *parts, double precision_pct)
{
    double shrinkage = pow(estimate_half_width(&parts->mean) / precision_pct, 2);
    AUTO_FREE double *units = xcalloc(parts->count, sizeof(*units));
    allocation_units(units, parts->estimates, parts->unit_s, parts->count, shrinkage);
    for (size_t i = 0; i < parts->count; i++)
        parts->needed[i] = fmax(parts->needed[i], units[i]);
    return shrinkage <= 1;
}

bool goal_is_due(const struct goal_state *state, uint32_t layouts)
{
    return layouts >= state->layouts + MAX(2, state->layouts / 25);
}

void goal_update(struct goal_state *state, const struct study *study,
                 const struct target_record *target, const struct numbers *unit_s, uint32_t layouts)
{
    state->layouts = layouts;
    const struct plan *plan = &study->plan;
    bool deciding = plan->goal == GOAL_DECISIONS, reached = true;
    AUTO(numbers) needed = {0};
    state->half_width_pct = 0;
    for (size_t side = 1; side < plan->variants.count; side++) {
        if (deciding && side != judged_side(plan))
            continue;
        AUTO(parts) parts = parts_of(plan, target, side, unit_s);
        reached &= !isnan(parts.mean.error) &&
                   (deciding ? pursue_decision(&parts, study, target, !state->unscaled)
                             : pursue_precision(&parts, plan->precision_pct)) &&
                   parts.settled;
        state->half_width_pct = fmax(state->half_width_pct, estimate_half_width(&parts.mean));
        for (size_t i = 0; i < parts.count; i++) {
            double *slot = numbers_slot(&needed, parts.places[i]);
            *slot = fmax(fmax(*slot, MIN_UNITS_TO_STOP), parts.needed[i]);
        }
    }
    state->stop = !reached ? STOP_NONE : deciding ? STOP_DECIDED : STOP_MEAN;
    double most = 1;
    for (size_t i = 0; i < needed.count; i++)
        if (!target->workloads[i].first_pairs)
            most = fmax(most, needed.items[i]);
    state->seconds_left = 0;
    for (size_t i = 0; i < target->workload_count; i++) {
        *numbers_slot(&state->shares, i) = fmax(numbers_at(&needed, i) / most, min_share);
        state->seconds_left += numbers_at(unit_s, i) *
                               fmax(0, numbers_at(&needed, i) - units_of(&target->workloads[i]));
    }
}

bool goal_wants(const struct goal_state *state, const struct target_record *target, size_t index,
                uint32_t last)
{
    double units = units_of(&target->workloads[index]);
    return units < MIN_UNITS_TO_STOP || !state->shares.count ||
           units < numbers_at(&state->shares, index) * last;
}

/* What has been extended, measured again or merged into another study is no longer as it stopped.
 */
static bool ended_by_goal(const struct plan *plan, const struct target_record *target)
{
    bool ended = false;
    for (size_t w = 0; w < target->workload_count; w++) {
        const struct workload_record *workload = &target->workloads[w];
        if (!counts(plan, target, workload))
            continue;
        ended = (workload->stopped_by == STOP_MEAN || workload->stopped_by == STOP_DECIDED) &&
                !notes_find(&workload->warnings, CODE_MEASURED_AGAIN);
        if (!ended || workload->doublings || workload_lost_pairs(workload))
            return false;
    }
    return ended && (!target->merged || plan->shards);
}

void goal_verify(struct strlist *problems, const struct study *study)
{
    for (size_t t = 0; t < study->target_count && study->plan.goal; t++) {
        const struct target_record *target = &study->targets[t];
        if (!ended_by_goal(&study->plan, target))
            continue;
        /* Older studies stopped without regard to dilution, and no study stops sooner for it. */
        AUTO(goal_state) state = {.unscaled = true};
        goal_update(&state, study, target, &(struct numbers){0}, 0);
        if (!state.stop)
            strlist_take(problems, xasprintf("%s: it stopped before its plan's goal was reached",
                                             target->name));
    }
}

void goal_state_release(struct goal_state *state)
{
    numbers_release(&state->shares);
}
