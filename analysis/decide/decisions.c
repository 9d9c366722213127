#include "analysis/decide/decisions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/decide/judged_side.h"
#include "analysis/study/codes.h"

static const struct interval unknown = {NAN, NAN, NAN};

/* @cause may be NULL. */
static void block(struct decision *decision, const char *obstacle, const struct note *cause)
{
    decision->kind = DECISION_UNDECIDED;
    decision->obstacle = obstacle;
    decision->reason = cause ? cause->code : obstacle;
}

static void check_workload(struct decision *decision, const struct workload_findings *workload)
{
    const struct workload_record *record = workload->record;
    if (workload->failed)
        block(decision, CODE_FAILED, record->failure ? record->failure : workload->target->failure);
    else if (workload->proof.status == PROOF_INVALID)
        block(decision, CODE_INVALID, workload->proof.reason);
    else if (record->state != WORKLOAD_DONE)
        block(decision, CODE_UNFINISHED, NULL);
    else if (workload->proof.status != PROOF_PROVEN)
        block(decision, CODE_UNPROVEN, workload->proof.reason);
    else if (record->single_layout)
        block(decision, CODE_SINGLE_LAYOUT, NULL);
}

static void find_obstacle(struct decision *decision, const struct decisions *decisions)
{
    const struct target_findings *target = decision->target;
    for (size_t i = 0; i < target->workload_count && !decision->obstacle; i++)
        check_workload(decision, &target->workloads[i]);
    if (decision->obstacle)
        return;
    if (!judged_side_is_fit(&decisions->findings->study->plan, decisions->side) ||
        target->compilers_differ)
        block(decision, CODE_NOT_FRAMES_ALONE, NULL);
    else if (!decision->mean || decision->mean->left_out)
        block(decision, CODE_NOT_MEASURED, NULL);
}

static void forecast(struct decision *decision, const struct budget_tests *tests)
{
    unsigned doublings = budget_tests_forecast(tests);
    const struct target_record *target = decision->target->record;
    /* Without an interval there is nothing to go by: ask for enough to get a usable one. */
    if (isnan(decision->overall.low_pct)) {
        decision->reason = CODE_TOO_FEW_PAIRS;
        doublings = MIN(tests->doublings + 4, MAX_DOUBLINGS);
    }
    decision->extend = doublings > tests->doublings ? 1ULL << doublings : 0;
    for (size_t i = 0; decision->extend && i < target->workload_count; i++) {
        const struct series *series = &target->workloads[i].series;
        double more = (double)series_count(series, true) *
                      (ldexp(1, (int)(doublings - tests->doublings)) - 1);
        decision->extend_s += more * series->spent_s / (double)series->count;
    }
}

/* The chance of a wrong decision is shared among so many @packages. */
static struct budget_tests tests_of(const struct decisions *decisions,
                                    const struct target_findings *target, size_t side,
                                    size_t packages)
{
    AUTO_FREE struct estimate *parts = xcalloc(target->workload_count, sizeof(*parts));
    size_t count = 0;
    uint64_t doublings = 0;
    for (size_t i = 0; i < target->workload_count; i++) {
        const struct figure *figure = &findings_primary(&target->workloads[i], side)->figure;
        if (figure->pairs)
            parts[count++] = figure->estimate;
        doublings = MAX(doublings, target->workloads[i].record->doublings);
    }
    struct budget_tests tests =
        budget_tests_for(&decisions->findings->study->plan, decisions->policy, target->record->name,
                         packages, &target->means[side].figure.estimate, parts, count);
    tests.doublings = (unsigned)doublings;
    return tests;
}

static void set_intervals(struct decision *decision, const struct budget_tests *tests, size_t side)
{
    decision->overall = budget_tests_interval(tests, 0);
    decision->overall_kind =
        budget_decide(decision->overall, decision->terms.budget_pct, tests->zone_pct);
    decision->confidence_pct = 100 * (1 - budget_tests_alpha(tests));
    double highest = -INFINITY;
    for (size_t i = 0, test = tests->count > 1; i < decision->target->workload_count; i++) {
        const struct workload_findings *workload = &decision->target->workloads[i];
        if (!findings_primary(workload, side)->figure.pairs)
            continue;
        struct interval interval = budget_tests_interval(tests, test++);
        enum decision_kind kind =
            budget_decide(interval, decision->terms.worst_budget_pct, tests->zone_pct);
        /* One without an interval comes after those that are over, and before the rest. */
        double rank =
            kind == DECISION_OPT_OUT ? 1e9 + interval.low_pct : fmin(interval.high_pct, 1e8);
        if (!decision->worst || rank > highest) {
            highest = rank;
            decision->worst = workload;
            decision->worst_interval = interval;
            decision->worst_kind = kind;
        }
    }
}

static const char *first_doubt(const struct target_findings *target, size_t side)
{
    const struct workload_findings *workload = target->workloads;
    while (!workload->sides[side].doubts.count)
        workload++;
    return workload->sides[side].doubts.items[0].code;
}

static void decide(struct decision *decision, const struct decisions *decisions)
{
    static const char *const reasons[DECISION_KINDS] = {[DECISION_OPT_OUT] = CODE_OVER_BUDGET,
                                                        [DECISION_UNDECIDED] = CODE_NEAR_BUDGET,
                                                        [DECISION_KEEP] = CODE_WITHIN_BUDGET};
    find_obstacle(decision, decisions);
    if (!decision->mean)
        return;
    AUTO(budget_tests)
    tests = tests_of(decisions, decision->target, decisions->side, decisions->count);
    set_intervals(decision, &tests, decisions->side);
    if (decision->obstacle)
        return;
    decision->kind = budget_tests_decide(&tests);
    decision->reason = reasons[decision->kind];
    const struct side_facts *side = &decisions->findings->study->plan.sides[decisions->side];
    if (decision->kind == DECISION_OPT_OUT && decision->target->record->use_count &&
        side->library_frames == FRAMES_ON)
        block(decision, CODE_LIBRARIES_INCLUDED, NULL);
    else if (decision->kind != DECISION_OPT_OUT && decision->mean->doubted)
        block(decision, first_doubt(decision->target, decisions->side), NULL);
    else if (decision->kind == DECISION_UNDECIDED)
        forecast(decision, &tests);
}

static void find_way_out(struct decision *decision, const struct decisions *decisions)
{
    const struct plan *plan = &decisions->findings->study->plan;
    for (size_t side = 1; side < plan->side_count; side++) {
        const struct mean *mean = &decision->target->means[side];
        if (side == decisions->side || plan->sides[side].frames != FRAMES_ON || !mean->parts ||
            mean->doubted)
            continue;
        AUTO(budget_tests)
        tests =
            tests_of(decisions, decision->target, side, decisions->count * (plan->side_count - 1));
        struct interval overall = budget_tests_interval(&tests, 0);
        if (budget_tests_decide(&tests) == DECISION_KEEP &&
            (!decision->way_out || overall.change_pct < decision->way_out_interval.change_pct)) {
            decision->way_out = side;
            decision->way_out_interval = overall;
        }
    }
}

struct decisions decisions_of(const struct findings *findings, const struct policy *policy)
{
    struct decisions decisions = {
        .findings = findings,
        .policy = policy,
        .zone_pct = policy_zone(policy, findings->study->plan.goal == GOAL_DECISIONS),
        .side = judged_side(&findings->study->plan),
        .items = xcalloc(findings->target_count, sizeof(struct decision)),
        .count = findings->target_count};
    for (size_t t = 0; t < decisions.count; t++) {
        const struct target_findings *target = &findings->targets[t];
        const struct mean *mean = &target->means[decisions.side];
        struct decision *decision = &decisions.items[t];
        *decision =
            (struct decision){.target = target,
                              .terms = policy_for(policy, target->record->name),
                              .opted_out = strlist_has(&policy->opted_out, target->record->name),
                              .mean = mean->parts ? mean : NULL,
                              .confidence_pct = NAN,
                              .overall = unknown,
                              .worst_interval = unknown};
        decide(decision, &decisions);
        if (!decision->obstacle && decision->kind != DECISION_KEEP)
            find_way_out(decision, &decisions);
        decisions.tally[decision->kind]++;
    }
    return decisions;
}

static int by_urgency(const void *left, const void *right)
{
    const struct decision *a = left, *b = right;
    double cost_a = fmax(a->overall.change_pct, -INFINITY),
           cost_b = fmax(b->overall.change_pct, -INFINITY);
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return cost_a != cost_b ? (cost_a < cost_b) - (cost_a > cost_b)
                            : strcmp(a->target->record->name, b->target->record->name);
}

struct decision *decisions_ranked(const struct decisions *decisions)
{
    size_t size = sizeof(struct decision);
    struct decision *ranked =
        memcpy(xcalloc(decisions->count, size), decisions->items, decisions->count * size);
    qsort(ranked, decisions->count, size, by_urgency);
    return ranked;
}

void decisions_release(struct decisions *decisions)
{
    free(decisions->items);
}
