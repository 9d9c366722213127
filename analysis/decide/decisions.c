#include "analysis/decide/decisions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/study/factorial.h"

static const struct interval unknown = {NAN, NAN, NAN};

/* Opting out changes the package alone, so its own cost is the one to judge. */
static size_t side_to_judge(const struct plan *plan)
{
    const char *const *variants = (const char *const *)plan->variants.items;
    int own = text_index("fp-package", variants + 1), whole = text_index("fp", variants + 1);
    for (int i = 0; whole < 0 && variants[1 + i]; i++)
        whole = design_keeps_frames(variants[1 + i]) ? i : -1;
    return 1 + (size_t)(own >= 0 ? own : MAX(whole, 0));
}

/* Whether @side is the baseline with frame pointers and nothing else, as fp+lto is to omit+lto. */
static bool differs_in_frames_only(const struct plan *plan, size_t side)
{
    const char *baseline = plan->variants.items[0], *other = plan->variants.items[side];
    return text_fits("@(omit|default)?(+*)", baseline) && text_starts_with(other, "fp") &&
           design_keeps_frames(other) && text_equal(strchr(baseline, '+'), strchr(other, '+'));
}

static const char *workload_obstacle(const struct workload_record *workload,
                                     const struct target_record *target)
{
    if (workload_has_failed(workload, target))
        return "a build or a workload failed";
    if (workload->proof == PROOF_INVALID)
        return "a comparison is invalid";
    if (workload->state != WORKLOAD_DONE)
        return "it is unfinished: repeat the run with --resume";
    if (workload->proof != PROOF_PROVEN)
        return "the flag is not proven to have taken effect";
    return workload->single_layout
               ? "it was measured on a single layout, whose luck can outweigh the flag"
               : NULL;
}

static const char *find_obstacle(const struct target_record *target, const struct plan *plan,
                                 size_t side)
{
    for (size_t i = 0; i < target->workload_count; i++)
        if (workload_obstacle(&target->workloads[i], target))
            return workload_obstacle(&target->workloads[i], target);
    if (!differs_in_frames_only(plan, side))
        return "the study does not compare 'fp' with a baseline of 'omit' or 'default', all else "
               "equal";
    return NULL;
}

static void forecast(struct decision *decision, const struct budget_tests *tests)
{
    unsigned doublings = budget_tests_forecast(tests);
    const struct target_record *target = decision->target;
    /* Without an interval there is nothing to go by: ask for enough to get a usable one. */
    if (isnan(decision->overall.low_pct))
        doublings = MIN(tests->doublings + 4, MAX_DOUBLINGS);
    decision->extend = doublings > tests->doublings ? 1ULL << doublings : 0;
    for (size_t i = 0; decision->extend && i < target->workload_count; i++) {
        const struct series *series = &target->workloads[i].series;
        double more = (double)series_count(series, true) *
                      (ldexp(1, (int)(doublings - tests->doublings)) - 1);
        decision->extend_s += more * series->spent_s / (double)series->count;
    }
}

/* @first is the package's first comparison on the judged side, and @end follows its last. */
static void hear(struct decision *decision, struct budget_tests *tests,
                 const struct comparison *first, const struct comparison *end)
{
    const struct exception *terms = &decision->terms;
    bool single = decision->mean->parts == 1;
    *ARRAY_PUSH(tests->items, tests->count) = (struct budget_test){
        decision->mean->figure.estimate,
        single ? fmin(terms->budget_pct, terms->worst_budget_pct) : terms->budget_pct};
    for (const struct comparison *at = first; at < end; at++) {
        if (at->primary && at->figure.pairs && !single)
            *ARRAY_PUSH(tests->items, tests->count) =
                (struct budget_test){at->figure.estimate, terms->worst_budget_pct};
        tests->doublings = (unsigned)MAX(tests->doublings, at->workload->doublings);
    }
    decision->overall = budget_tests_interval(tests, 0);
    decision->confidence_pct = 100 * (1 - budget_tests_alpha(tests));
    double highest = -INFINITY;
    for (size_t test = !single; first < end; first++) {
        if (!first->primary || !first->figure.pairs)
            continue;
        struct interval interval = budget_tests_interval(tests, test++);
        double rank =
            interval.low_pct > terms->worst_budget_pct ? 1e9 + interval.low_pct : interval.high_pct;
        if (!decision->worst || rank > highest) {
            highest = rank;
            decision->worst = first;
            decision->worst_interval = interval;
        }
    }
}

static void decide(struct decision *decision, const struct decisions *decisions,
                   const struct comparison *first, const struct comparison *end)
{
    const struct study *study = decisions->findings->study;
    decision->obstacle = find_obstacle(decision->target, &study->plan, decisions->side);
    if (!decision->obstacle && (!decision->mean || decision->mean->left_out))
        decision->obstacle = "a workload has no figure";
    if (!decision->mean)
        return;
    AUTO(budget_tests)
    tests = {.alpha = (1 - decisions->policy->confidence_pct / 100) / (double)study->target_count};
    hear(decision, &tests, first, end);
    if (decision->obstacle)
        return;
    decision->kind = budget_tests_decide(&tests);
    if (decision->kind == DECISION_OPT_OUT && decision->target->use_count &&
        !text_starts_with(study->plan.variants.items[decisions->side], "fp-package")) {
        decision->kind = DECISION_UNDECIDED;
        decision->obstacle = "it is over budget with its libraries' cost, which opting out would "
                             "not save: measure --variants omit,fp-package";
    } else if (decision->kind == DECISION_UNDECIDED) {
        forecast(decision, &tests);
    }
}

static void find_way_out(struct decision *decision, const struct decisions *decisions,
                         size_t target)
{
    const struct study *study = decisions->findings->study;
    const struct strlist *variants = &study->plan.variants;
    double alpha = (1 - decisions->policy->confidence_pct / 100) /
                   (double)(study->target_count * (variants->count - 1));
    for (size_t side = 1; side < variants->count; side++) {
        struct span span = findings_span(decisions->findings, target, side);
        if (side == decisions->side || !design_keeps_frames(variants->items[side]) || !span.mean)
            continue;
        struct decision other = {
            .target = decision->target, .terms = decision->terms, .mean = span.mean};
        AUTO(budget_tests) tests = {.alpha = alpha};
        hear(&other, &tests, span.first, span.end);
        if (budget_tests_decide(&tests) == DECISION_KEEP &&
            (!decision->way_out ||
             other.overall.change_pct < decision->way_out_interval.change_pct)) {
            decision->way_out = variants->items[side];
            decision->way_out_interval = other.overall;
        }
    }
}

struct decisions decisions_of(const struct findings *findings, const struct policy *policy)
{
    const struct study *study = findings->study;
    struct decisions decisions = {findings,
                                  policy,
                                  side_to_judge(&study->plan),
                                  xcalloc(study->target_count, sizeof(struct decision)),
                                  study->target_count,
                                  {0}};
    for (size_t t = 0; t < study->target_count; t++) {
        const struct target_record *target = &study->targets[t];
        struct span span = findings_span(findings, t, decisions.side);
        decisions.items[t] =
            (struct decision){.target = target,
                              .kind = DECISION_UNDECIDED,
                              .terms = policy_for(policy, target->name),
                              .opted_out = strlist_has(&policy->opted_out, target->name),
                              .mean = span.mean,
                              .confidence_pct = NAN,
                              .overall = unknown,
                              .worst_interval = unknown};
        decide(&decisions.items[t], &decisions, span.first, span.end);
        if (!decisions.items[t].obstacle && decisions.items[t].kind != DECISION_KEEP)
            find_way_out(&decisions.items[t], &decisions, t);
        decisions.tally[decisions.items[t].kind]++;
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
                            : strcmp(a->target->name, b->target->name);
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
