#include "analysis/decide/decision.h"

#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/study/codes.h"

bool judged_side_is_fit(const struct plan *plan, size_t side)
{
    const struct side_facts *baseline = &plan->sides[0], *other = &plan->sides[side];
    return baseline->frames != FRAMES_ON && other->frames == FRAMES_ON &&
           side_facts_same_extras(baseline, other);
}

/* Each quality outweighs all that follow it. Opting out changes the package alone, so its own cost
 * is the one to judge; and distributions keep frames in leaves too. */
static unsigned fitness(const struct plan *plan, size_t side)
{
    const struct side_facts *facts = &plan->sides[side];
    const bool qualities[] = {judged_side_is_fit(plan, side), side_facts_is_plain(facts),
                              facts->library_frames != FRAMES_ON, facts->leaf_frames == FRAMES_ON};
    unsigned score = 1;
    for (size_t i = 0; i < COUNT_OF(qualities); i++)
        score = 2 * score + qualities[i];
    return facts->frames == FRAMES_ON ? score : 0;
}

size_t judged_side(const struct plan *plan)
{
    size_t best = 1;
    for (size_t side = 2; side < plan->side_count; side++)
        if (fitness(plan, side) > fitness(plan, best))
            best = side;
    return best;
}

static void block(struct decision *decision, const char *obstacle, const char *cause)
{
    decision->kind = DECISION_UNDECIDED;
    decision->deciding.in_zone = false;
    decision->obstacle = obstacle;
    decision->reason = cause ? cause : obstacle;
}

static void find_obstacle(struct decision *decision, const struct question *question,
                          const struct viewed *viewed)
{
    if (viewed->all.flaws.obstacle) {
        block(decision, viewed->all.flaws.obstacle, viewed->all.flaws.cause);
    } else if (question->about_frames &&
               (!judged_side_is_fit(&question->findings->study->plan, question->side) ||
                question->target->compilers_differ)) {
        block(decision, CODE_NOT_FRAMES_ALONE, NULL);
    } else if (!decision->mean || decision->mean->left_out) {
        block(decision, CODE_NOT_MEASURED, NULL);
    } else if (question->view.rule == COMBINE_WEIGHTS && !question->view.processor &&
               !viewed->mean.estimate.pairs) {
        block(decision, CODE_PROCESSOR_MISSING, NULL);
        decision->remedy = REMEDY_MACHINE;
        decision->wanted = viewed->mean.processor;
    }
}

static bool has_figure(const struct question *question, size_t workload)
{
    return findings_primary(&question->target->workloads[workload], question->side)->figure.pairs;
}

static struct budget_tests tests_of(const struct question *question, const struct viewed *viewed)
{
    const struct target_findings *target = question->target;
    AUTO_FREE struct estimate *parts = xcalloc(target->workload_count, sizeof(*parts));
    AUTO(numbers) rebuilt_pcts = {0};
    size_t count = 0;
    for (size_t i = 0; i < target->workload_count; i++)
        if (has_figure(question, i)) {
            parts[count++] = viewed->workloads[i].estimate;
            numbers_add(&rebuilt_pcts, processor_figure_rebuilt_pct(&viewed->workloads[i]));
        }
    struct budget_tests tests = budget_tests_for(
        question->findings->until_decided, question->view.policy, target->record->name,
        question->shares, &viewed->mean.estimate, parts, count);
    /* Each processor may have been added for a look, and scaled bounds have nothing to spare. */
    budget_tests_dilute(&tests, question->view.policy,
                        question->scaled_shares * MAX(viewed->processors.count, 1),
                        rebuilt_pcts.items, count);
    /* Nights are looked at until they settle it. */
    tests.any_time |= target->recent_nights != NULL;
    tests.doublings = (unsigned)viewed->all.doublings;
    /* A study that was added because of the result is another look at it, as --extend is. */
    if (question->view.rule == COMBINE_AVERAGE)
        tests.repeats =
            viewed->mean.replicates - MIN(viewed->processors.count, viewed->mean.replicates);
    return tests;
}

static void set_intervals(struct decision *decision, const struct budget_tests *tests,
                          const struct question *question)
{
    decision->overall = budget_tests_interval(tests, 0);
    decision->overall_kind = budget_tests_decide_one(tests, 0, decision->terms.budget_pct);
    decision->confidence_pct = 100 * (1 - budget_tests_alpha(tests));
    double highest = -INFINITY;
    for (size_t i = 0, test = tests->count > 1; i < decision->target->workload_count; i++) {
        if (!has_figure(question, i))
            continue;
        struct interval interval = budget_tests_interval(tests, test);
        enum decision_kind kind =
            budget_tests_decide_one(tests, test, decision->terms.worst_budget_pct);
        double high_pct = budget_tests_scaled(tests, test++).high_pct;
        /* One without an interval comes after those that are over, and before the rest. */
        double rank = kind == DECISION_OPT_OUT ? 1e9 + interval.low_pct : fmin(high_pct, 1e8);
        if (!decision->worst || rank > highest) {
            highest = rank;
            decision->worst = &decision->target->workloads[i];
            decision->worst_interval = interval;
            decision->worst_kind = kind;
        }
    }
}

/* The workload of test number @test, or NULL if that is of the mean. */
static const struct workload_findings *workload_of(const struct question *question, size_t test)
{
    for (size_t i = 0; test && i < question->target->workload_count; i++)
        if (has_figure(question, i) && !--test)
            return &question->target->workloads[i];
    return NULL;
}

/* The mean's test if it comes out as @kind, or else the highest that does, or else the mean's. */
static size_t find_test(const struct budget_tests *tests, enum decision_kind kind)
{
    size_t found = 0;
    double highest = -INFINITY;
    for (size_t i = 0; i < tests->count; i++) {
        struct interval scaled = budget_tests_scaled(tests, i);
        if (isnan(scaled.change_pct) ||
            budget_tests_decide_one(tests, i, tests->items[i].budget_pct) != kind)
            continue;
        if (!i)
            return 0;
        double rank = kind == DECISION_OPT_OUT ? budget_tests_interval(tests, i).low_pct
                                               : fmin(scaled.high_pct, 1e8);
        found = rank > highest ? i : found;
        highest = fmax(highest, rank);
    }
    return found;
}

static void go_by(struct decision *decision, const struct question *question,
                  const struct budget_tests *tests, size_t test)
{
    decision->deciding =
        (struct deciding_figure){.workload = workload_of(question, test),
                                 .interval = budget_tests_interval(tests, test),
                                 .budget_pct = tests->items[test].budget_pct,
                                 .rebuilt_pct = tests->items[test].rebuilt_pct,
                                 .scale = budget_test_scale(&tests->items[test]),
                                 .scaled_high_pct = budget_tests_scaled(tests, test).high_pct};
}

/* A decision that holds without the zone goes by a figure that does. */
static void set_deciding(struct decision *decision, const struct question *question,
                         const struct budget_tests *tests)
{
    struct budget_tests strict = *tests;
    strict.zone_pct = 0;
    enum decision_kind kind = decision->kind;
    bool in_zone = kind != DECISION_UNDECIDED && budget_tests_decide(&strict) != kind;
    go_by(decision, question, tests,
          kind == DECISION_KEEP
              ? find_test(&strict, DECISION_UNDECIDED)
              : find_test(kind == DECISION_OPT_OUT && !in_zone ? &strict : tests, kind));
    decision->deciding.in_zone = in_zone;
}

/* Results that are left out of an average can speak against a package, but not for it. */
static bool left_out_objects(const struct decision *decision, const struct question *question,
                             const struct budget_tests *tests)
{
    double sum = 0, most = -INFINITY;
    for (size_t i = 0; i < question->target->workload_count; i++) {
        const struct comparison *all =
            findings_primary(&question->target->workloads[i], question->side);
        const struct processor_figure *own =
            decision->processor ? scope_find(&all->scope, decision->processor) : NULL;
        double value = own ? own->estimate.value : all->figure.estimate.value;
        sum += value / (double)question->target->workload_count;
        most = fmax(most, value);
    }
    return 100 * expm1(sum) > decision->terms.budget_pct + tests->zone_pct ||
           100 * expm1(most) > decision->terms.worst_budget_pct + tests->zone_pct;
}

/* Blocks a package that no number of pairs would keep, because a workload runs too little of it. */
static bool block_if_diluted(struct decision *decision, const struct question *question,
                             const struct budget_tests *tests)
{
    size_t test;
    enum dilution dilution = budget_tests_dilution(tests, &test);
    if (!dilution)
        return false;
    block(decision, dilution == DILUTION_TOO_GREAT ? CODE_LITTLE_REBUILT : CODE_OVER_BUDGET_SCALED,
          NULL);
    go_by(decision, question, tests, test);
    return true;
}

/* Where another study tells most. NULL if any processor will do. */
static const char *where_to_measure(const struct decision *decision,
                                    const struct question *question, const struct viewed *viewed)
{
    const struct workload_findings *workload = decision->deciding.workload;
    if (decision->processor || question->view.rule == COMBINE_MEAN)
        return decision->processor;
    return view_noisiest(&question->view, viewed,
                         workload ? &findings_primary(workload, question->side)->scope
                                  : &decision->mean->scope);
}

static void forecast(struct decision *decision, const struct question *question,
                     const struct budget_tests *tests, const struct viewed *viewed)
{
    unsigned doublings = budget_tests_forecast(tests);
    /* Without an interval there is nothing to go by: ask for enough to get a usable one. */
    if (isnan(decision->overall.low_pct)) {
        decision->reason = CODE_TOO_FEW_PAIRS;
        doublings = MIN(tests->doublings + 4, MAX_DOUBLINGS);
    }
    decision->remedy = doublings > tests->doublings ? REMEDY_PAIRS : REMEDY_MACHINE;
    /* Where studies on one processor differ, another study there tells most. */
    if (decision->remedy == REMEDY_PAIRS || viewed->mean.estimate.lasting > 0)
        decision->wanted = where_to_measure(decision, question, viewed);
    if (decision->remedy == REMEDY_MACHINE)
        return;
    decision->extend = 1ULL << doublings;
    decision->extend_s = viewed->all.pairs_s * (ldexp(1, (int)(doublings - tests->doublings)) - 1);
}

/* A processor with only some of the workloads can show a cost, but not that there is none. It is
 * no objection if those are within budget, and the mean would be with the others' usual figures. */
static void judge_part(struct decision *decision, const struct question *question,
                       const struct viewed *viewed, const struct budget_tests *tests)
{
    bool within = !viewed->all.flaws.caveat;
    double sum = 0;
    for (size_t i = 0, test = tests->count > 1; i < decision->target->workload_count; i++) {
        if (!has_figure(question, i))
            continue;
        enum decision_kind kind =
            budget_tests_decide_one(tests, test++, decision->terms.worst_budget_pct);
        const struct estimate *own = &viewed->workloads[i].estimate;
        within &= !own->pairs || kind == DECISION_KEEP;
        sum += own->pairs ? own->value
                          : findings_primary(&decision->target->workloads[i], question->side)
                                ->figure.estimate.value;
    }
    decision->raises_no_objection =
        within && 100 * expm1(sum / (double)decision->mean->parts) <= decision->terms.budget_pct;
    block(decision, CODE_PARTLY_MEASURED, NULL);
    decision->remedy = REMEDY_MACHINE;
    decision->wanted = decision->processor;
}

/* Finds what stands in the way of a package that is not over budget. */
static void judge_keeping(struct decision *decision, const struct question *question,
                          const struct viewed *viewed, const struct budget_tests *tests)
{
    if (decision->processor && !scope_find(&decision->mean->scope, decision->processor)) {
        judge_part(decision, question, viewed, tests);
    } else if (!viewed->processors.count) {
        block(decision, CODE_PARTLY_MEASURED, NULL);
        decision->remedy = REMEDY_MACHINE;
        decision->wanted = viewed->left_out;
    } else if (viewed->all.flaws.caveat) {
        block(decision, viewed->all.flaws.caveat, NULL);
    } else if (block_if_diluted(decision, question, tests)) {
        return;
    } else if (decision->kind == DECISION_UNDECIDED) {
        forecast(decision, question, tests, viewed);
    } else if (viewed->left_out && question->view.rule == COMBINE_AVERAGE &&
               left_out_objects(decision, question, tests)) {
        block(decision, viewed->left_out_code, NULL);
        decision->remedy = REMEDY_MACHINE;
        decision->wanted = viewed->left_out;
    }
}

static void judge(struct decision *decision, const struct question *question,
                  const struct viewed *viewed)
{
    static const char *const reasons[DECISION_KINDS] = {[DECISION_OPT_OUT] = CODE_OVER_BUDGET,
                                                        [DECISION_UNDECIDED] = CODE_NEAR_BUDGET,
                                                        [DECISION_KEEP] = CODE_WITHIN_BUDGET};
    AUTO(budget_tests) tests = tests_of(question, viewed);
    set_intervals(decision, &tests, question);
    if (decision->obstacle) {
        go_by(decision, question, &tests, 0);
        return;
    }
    decision->kind = budget_tests_decide(&tests);
    decision->reason = reasons[decision->kind];
    set_deciding(decision, question, &tests);
    const struct side_facts *side = &question->findings->study->plan.sides[question->side];
    if (decision->kind != DECISION_OPT_OUT)
        judge_keeping(decision, question, viewed, &tests);
    else if (decision->target->record->use_count && side->library_frames == FRAMES_ON)
        block(decision, CODE_LIBRARIES_INCLUDED, NULL);
}

struct decision decision_of(const struct question *question)
{
    const struct target_findings *target = question->target;
    const struct policy *policy = question->view.policy;
    const struct mean *mean = &target->means[question->side];
    struct decision decision = {
        .target = target,
        .processor = question->view.processor,
        .terms = policy_for(policy, target->record->name),
        .opted_out = strlist_has(&policy->opted_out, target->record->name),
        .mean = mean->parts ? mean : NULL,
        .confidence_pct = NAN,
        .overall = NO_INTERVAL,
        .worst_interval = NO_INTERVAL,
        .deciding = {
            .interval = NO_INTERVAL, .rebuilt_pct = NAN, .scale = 1, .scaled_high_pct = NAN}};
    AUTO(viewed) viewed = view_package(&question->view, target, question->side);
    decision.combined = viewed.processors.count;
    decision.replicates = viewed.mean.replicates;
    find_obstacle(&decision, question, &viewed);
    if (decision.mean)
        judge(&decision, question, &viewed);
    return decision;
}
