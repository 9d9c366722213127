#include "analysis/decide/decision.h"

#include <stdlib.h>
#include <sys/param.h>

#include "analysis/decide/judged_side.h"
#include "analysis/study/codes.h"

/* What a question's view sees of a package. */
struct seen {
    struct processor_figure mean;
    struct processor_figure *workloads;
    struct processor_figure all; /* their tally */
};

static void seen_release(struct seen *seen)
{
    free(seen->workloads);
}

static struct seen look(const struct question *question)
{
    const struct target_findings *target = question->target;
    const struct mean *mean = &target->means[question->side];
    struct seen seen = {.mean = combined_figure(&question->view, &mean->figure, &mean->scope),
                        .workloads = xcalloc(target->workload_count, sizeof(*seen.workloads))};
    for (size_t i = 0; i < target->workload_count; i++) {
        const struct comparison *primary = findings_primary(&target->workloads[i], question->side);
        /* One that no study could measure stands in the way on every processor. */
        seen.workloads[i] =
            isnan(primary->figure.interval.low_pct)
                ? primary->scope.processors[0]
                : combined_figure(&question->view, &primary->figure, &primary->scope);
        processor_figure_tally(&seen.all, &seen.workloads[i]);
    }
    return seen;
}

static void block(struct decision *decision, const char *obstacle, const char *cause)
{
    decision->kind = DECISION_UNDECIDED;
    decision->obstacle = obstacle;
    decision->reason = cause ? cause : obstacle;
}

static void find_obstacle(struct decision *decision, const struct question *question,
                          const struct seen *seen)
{
    if (seen->all.flaws.obstacle) {
        block(decision, seen->all.flaws.obstacle, seen->all.flaws.cause);
    } else if (question->about_frames &&
               (!judged_side_is_fit(&question->findings->study->plan, question->side) ||
                question->target->compilers_differ)) {
        block(decision, CODE_NOT_FRAMES_ALONE, NULL);
    } else if (!decision->mean || decision->mean->left_out) {
        block(decision, CODE_NOT_MEASURED, NULL);
    } else if (!question->view.processor && !seen->mean.estimate.pairs) {
        block(decision, CODE_PROCESSOR_MISSING, NULL);
        decision->remedy = REMEDY_MACHINE;
        decision->wanted = seen->mean.processor;
    }
}

static void forecast(struct decision *decision, const struct budget_tests *tests,
                     const struct seen *seen)
{
    unsigned doublings = budget_tests_forecast(tests);
    /* Without an interval there is nothing to go by: ask for enough to get a usable one. */
    if (isnan(decision->overall.low_pct)) {
        decision->reason = CODE_TOO_FEW_PAIRS;
        doublings = MIN(tests->doublings + 4, MAX_DOUBLINGS);
    }
    decision->remedy = doublings > tests->doublings ? REMEDY_PAIRS : REMEDY_MACHINE;
    if (decision->remedy == REMEDY_MACHINE) {
        /* Where sittings differ, it is another sitting that tells more. */
        decision->wanted = seen->mean.estimate.lasting > 0 ? decision->processor : NULL;
        return;
    }
    decision->wanted = decision->processor;
    decision->extend = 1ULL << doublings;
    decision->extend_s = seen->all.pairs_s * (ldexp(1, (int)(doublings - tests->doublings)) - 1);
}

static bool has_figure(const struct question *question, size_t workload)
{
    return findings_primary(&question->target->workloads[workload], question->side)->figure.pairs;
}

static struct budget_tests tests_of(const struct question *question, const struct seen *seen)
{
    const struct target_findings *target = question->target;
    AUTO_FREE struct estimate *parts = xcalloc(target->workload_count, sizeof(*parts));
    size_t count = 0;
    for (size_t i = 0; i < target->workload_count; i++)
        if (has_figure(question, i))
            parts[count++] = seen->workloads[i].estimate;
    struct budget_tests tests = budget_tests_for(
        question->findings->until_decided, question->view.policy, target->record->name,
        question->shares, &seen->mean.estimate, parts, count);
    /* Nights are looked at until they settle it. */
    tests.any_time |= target->era != NULL;
    tests.doublings = (unsigned)seen->all.doublings;
    return tests;
}

static void set_intervals(struct decision *decision, const struct budget_tests *tests,
                          const struct question *question)
{
    decision->overall = budget_tests_interval(tests, 0);
    decision->overall_kind =
        budget_decide(decision->overall, decision->terms.budget_pct, tests->zone_pct);
    decision->confidence_pct = 100 * (1 - budget_tests_alpha(tests));
    double highest = -INFINITY;
    for (size_t i = 0, test = tests->count > 1; i < decision->target->workload_count; i++) {
        if (!has_figure(question, i))
            continue;
        struct interval interval = budget_tests_interval(tests, test++);
        enum decision_kind kind =
            budget_decide(interval, decision->terms.worst_budget_pct, tests->zone_pct);
        /* One without an interval comes after those that are over, and before the rest. */
        double rank =
            kind == DECISION_OPT_OUT ? 1e9 + interval.low_pct : fmin(interval.high_pct, 1e8);
        if (!decision->worst || rank > highest) {
            highest = rank;
            decision->worst = &decision->target->workloads[i];
            decision->worst_interval = interval;
            decision->worst_kind = kind;
        }
    }
}

/* A processor with only some of the workloads can show a cost, but not that there is none. It is
 * no objection if those are within budget, and the mean would be with the others' usual figures. */
static void judge_part(struct decision *decision, const struct question *question,
                       const struct seen *seen, const struct budget_tests *tests)
{
    bool within = !seen->all.flaws.caveat;
    double sum = 0;
    for (size_t i = 0, test = tests->count > 1; i < decision->target->workload_count; i++) {
        if (!has_figure(question, i))
            continue;
        struct interval interval = budget_tests_interval(tests, test++);
        const struct estimate *own = &seen->workloads[i].estimate;
        within &= !own->pairs || budget_decide(interval, decision->terms.worst_budget_pct,
                                               tests->zone_pct) == DECISION_KEEP;
        sum += own->pairs ? own->value
                          : findings_primary(&decision->target->workloads[i], question->side)
                                ->figure.estimate.value;
    }
    decision->is_silent =
        within && 100 * expm1(sum / (double)decision->mean->parts) <= decision->terms.budget_pct;
    block(decision, CODE_PARTLY_MEASURED, NULL);
    decision->remedy = REMEDY_MACHINE;
    decision->wanted = decision->processor;
}

static void judge(struct decision *decision, const struct question *question,
                  const struct seen *seen)
{
    static const char *const reasons[DECISION_KINDS] = {[DECISION_OPT_OUT] = CODE_OVER_BUDGET,
                                                        [DECISION_UNDECIDED] = CODE_NEAR_BUDGET,
                                                        [DECISION_KEEP] = CODE_WITHIN_BUDGET};
    AUTO(budget_tests) tests = tests_of(question, seen);
    set_intervals(decision, &tests, question);
    if (decision->obstacle)
        return;
    decision->kind = budget_tests_decide(&tests);
    decision->reason = reasons[decision->kind];
    const struct side_facts *side = &question->findings->study->plan.sides[question->side];
    if (decision->kind == DECISION_OPT_OUT && decision->target->record->use_count &&
        side->library_frames == FRAMES_ON)
        block(decision, CODE_LIBRARIES_INCLUDED, NULL);
    else if (decision->kind != DECISION_OPT_OUT && decision->processor &&
             !scope_find(&decision->mean->scope, decision->processor))
        judge_part(decision, question, seen, &tests);
    else if (decision->kind != DECISION_OPT_OUT && seen->all.flaws.caveat)
        block(decision, seen->all.flaws.caveat, NULL);
    else if (decision->kind == DECISION_UNDECIDED)
        forecast(decision, &tests, seen);
}

struct decision decision_of(const struct question *question)
{
    const struct target_findings *target = question->target;
    const struct policy *policy = question->view.policy;
    const struct mean *mean = &target->means[question->side];
    struct decision decision = {.target = target,
                                .processor = question->view.processor,
                                .terms = policy_for(policy, target->record->name),
                                .opted_out = strlist_has(&policy->opted_out, target->record->name),
                                .mean = mean->parts ? mean : NULL,
                                .confidence_pct = NAN,
                                .overall = NO_INTERVAL,
                                .worst_interval = NO_INTERVAL};
    AUTO(seen) seen = look(question);
    decision.replicates = seen.mean.replicates;
    find_obstacle(&decision, question, &seen);
    if (decision.mean)
        judge(&decision, question, &seen);
    return decision;
}
