#include "analysis/decide/decision.h"

#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "analysis/study/processor.h"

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

static struct processor_figure missing(const char *processor)
{
    return (struct processor_figure){
        .processor = processor, .estimate = NO_ESTIMATE, .interval = NO_INTERVAL};
}

double combined_weight(const struct processor_view *view, const char *processor)
{
    double own = 0, all = 0;
    for (size_t i = 0; i < view->policy->weight_count; i++) {
        const struct weight *entry = &view->policy->weights[i];
        all += processor_has_arch(entry->processor, view->arch) ? entry->weight : 0;
        own += text_equal(entry->processor, processor) ? entry->weight : 0;
    }
    return own > 0 ? own / all : 0;
}

/* A fleet is just these processors, so how they differ is no error. */
static struct processor_figure fleet_figure(const struct processor_view *view,
                                            const struct scope *scope)
{
    struct processor_figure fleet = {0};
    double variance = scope->covariance, uncertainty = 0;
    for (size_t i = 0; i < view->policy->weight_count; i++) {
        const char *processor = view->policy->weights[i].processor;
        if (!processor_has_arch(processor, view->arch))
            continue;
        const struct processor_figure *own = scope_find(scope, processor);
        if (!own)
            return missing(processor);
        double weight = combined_weight(view, processor), error = weight * own->estimate.error;
        processor_figure_tally(&fleet, own);
        fleet.replicates += own->replicates;
        estimate_tally(&fleet.estimate, &own->estimate);
        fleet.estimate.value += weight * own->estimate.value;
        fleet.estimate.lasting = hypot(fleet.estimate.lasting, weight * own->estimate.lasting);
        variance += error * error - weight * weight * scope->covariance;
        uncertainty += pow(error, 4) / own->estimate.df;
    }
    fleet.estimate.error = sqrt(variance);
    fleet.estimate.df = uncertainty > 0 ? variance * variance / uncertainty : 1;
    return fleet;
}

/* What @view sees of a @figure with that @scope. It has no pairs if a processor that it needs has
 * none, and then it names that one. */
static struct processor_figure combined_figure(const struct processor_view *view,
                                               const struct figure *figure,
                                               const struct scope *scope)
{
    if (view->processor) {
        const struct processor_figure *own = scope_find(scope, view->processor);
        return own ? *own : missing(view->processor);
    }
    if (view->rule == COMBINE_WEIGHTS)
        return fleet_figure(view, scope);
    struct processor_figure mean = {.replicates = scope->replicates, .estimate = figure->estimate};
    for (size_t i = 0; i < scope->processor_count; i++)
        processor_figure_tally(&mean, &scope->processors[i]);
    return mean;
}

/* What a question's view sees of a package. */
struct viewed {
    struct processor_figure mean;
    struct processor_figure *workloads;
    struct processor_figure all; /* their tally */
};

static struct viewed view_package(const struct question *question,
                                  struct processor_figure *workloads)
{
    const struct target_findings *target = question->target;
    const struct mean *mean = &target->means[question->side];
    struct viewed viewed = {.mean = combined_figure(&question->view, &mean->figure, &mean->scope),
                            .workloads = workloads};
    for (size_t i = 0; i < target->workload_count; i++) {
        const struct comparison *primary = findings_primary(&target->workloads[i], question->side);
        /* One that no study could measure stands in the way on every processor. */
        viewed.workloads[i] =
            !figure_has_interval(&primary->figure)
                ? primary->scope.processors[0]
                : combined_figure(&question->view, &primary->figure, &primary->scope);
        processor_figure_tally(&viewed.all, &viewed.workloads[i]);
    }
    return viewed;
}

static void block(struct decision *decision, const char *obstacle, const char *cause)
{
    decision->kind = DECISION_UNDECIDED;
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
    } else if (!question->view.processor && !viewed->mean.estimate.pairs) {
        block(decision, CODE_PROCESSOR_MISSING, NULL);
        decision->remedy = REMEDY_MACHINE;
        decision->wanted = viewed->mean.processor;
    }
}

static void forecast(struct decision *decision, const struct budget_tests *tests,
                     const struct viewed *viewed)
{
    unsigned doublings = budget_tests_forecast(tests);
    /* Without an interval there is nothing to go by: ask for enough to get a usable one. */
    if (isnan(decision->overall.low_pct)) {
        decision->reason = CODE_TOO_FEW_PAIRS;
        doublings = MIN(tests->doublings + 4, MAX_DOUBLINGS);
    }
    decision->remedy = doublings > tests->doublings ? REMEDY_PAIRS : REMEDY_MACHINE;
    if (decision->remedy == REMEDY_MACHINE) {
        /* Where studies on one processor differ, another study there tells most. */
        decision->wanted = viewed->mean.estimate.lasting > 0 ? decision->processor : NULL;
        return;
    }
    decision->wanted = decision->processor;
    decision->extend = 1ULL << doublings;
    decision->extend_s = viewed->all.pairs_s * (ldexp(1, (int)(doublings - tests->doublings)) - 1);
}

static bool has_figure(const struct question *question, size_t workload)
{
    return findings_primary(&question->target->workloads[workload], question->side)->figure.pairs;
}

static struct budget_tests tests_of(const struct question *question, const struct viewed *viewed)
{
    const struct target_findings *target = question->target;
    AUTO_FREE struct estimate *parts = xcalloc(target->workload_count, sizeof(*parts));
    size_t count = 0;
    for (size_t i = 0; i < target->workload_count; i++)
        if (has_figure(question, i))
            parts[count++] = viewed->workloads[i].estimate;
    struct budget_tests tests = budget_tests_for(
        question->findings->until_decided, question->view.policy, target->record->name,
        question->shares, &viewed->mean.estimate, parts, count);
    /* Nights are looked at until they settle it. */
    tests.any_time |= target->recent_nights != NULL;
    tests.doublings = (unsigned)viewed->all.doublings;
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

static void set_deciding(struct decision *decision)
{
    bool by_worst = decision->kind != DECISION_KEEP && decision->overall_kind != decision->kind;
    struct deciding_figure *own = &decision->deciding;
    own->workload = by_worst ? decision->worst : NULL;
    own->interval = by_worst ? decision->worst_interval : decision->overall;
    own->budget_pct = by_worst ? decision->terms.worst_budget_pct : decision->terms.budget_pct;
    own->in_zone = budget_decide(own->interval, own->budget_pct, 0) != decision->kind;
    own->scaled_high_pct = own->interval.high_pct;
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
        struct interval interval = budget_tests_interval(tests, test++);
        const struct estimate *own = &viewed->workloads[i].estimate;
        within &= !own->pairs || budget_decide(interval, decision->terms.worst_budget_pct,
                                               tests->zone_pct) == DECISION_KEEP;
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

static void judge(struct decision *decision, const struct question *question,
                  const struct viewed *viewed)
{
    static const char *const reasons[DECISION_KINDS] = {[DECISION_OPT_OUT] = CODE_OVER_BUDGET,
                                                        [DECISION_UNDECIDED] = CODE_NEAR_BUDGET,
                                                        [DECISION_KEEP] = CODE_WITHIN_BUDGET};
    AUTO(budget_tests) tests = tests_of(question, viewed);
    set_intervals(decision, &tests, question);
    if (decision->obstacle)
        return;
    decision->kind = budget_tests_decide(&tests);
    decision->reason = reasons[decision->kind];
    set_deciding(decision);
    const struct side_facts *side = &question->findings->study->plan.sides[question->side];
    if (decision->kind == DECISION_OPT_OUT && decision->target->record->use_count &&
        side->library_frames == FRAMES_ON)
        block(decision, CODE_LIBRARIES_INCLUDED, NULL);
    else if (decision->kind != DECISION_OPT_OUT && decision->processor &&
             !scope_find(&decision->mean->scope, decision->processor))
        judge_part(decision, question, viewed, &tests);
    else if (decision->kind != DECISION_OPT_OUT && viewed->all.flaws.caveat)
        block(decision, viewed->all.flaws.caveat, NULL);
    else if (decision->kind == DECISION_UNDECIDED)
        forecast(decision, &tests, viewed);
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
    AUTO_FREE struct processor_figure *workloads =
        xcalloc(target->workload_count, sizeof(*workloads));
    struct viewed viewed = view_package(question, workloads);
    decision.replicates = viewed.mean.replicates;
    find_obstacle(&decision, question, &viewed);
    if (decision.mean)
        judge(&decision, question, &viewed);
    return decision;
}
