#include "analysis/decide/decisions.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"
#include "analysis/pooled/replicates.h"
#include "analysis/study/codes.h"

/* The newest replicate of @apart's workload that counts, on its processor or with @anywhere on any.
 * NULL if there is none. */
static const struct replicate *newest_counted(const struct package_replicates *package,
                                              const struct apart *apart, bool anywhere)
{
    const char *processor =
        findings_primary(apart->workload, apart->side)->scope.processors->processor;
    for (const struct workload_replicates *own = package->workloads;
         own < package->workloads + package->count; own++)
        for (size_t i = own->count; i-- > 0;)
            if (text_equal(own->items[i].workload->record->name, apart->workload->record->name) &&
                (anywhere || text_equal(own->items[i].target->processor, processor)))
                return &own->items[i];
    return NULL;
}

static bool is_older(const struct apart *apart, const struct replicate *replicate)
{
    return replicate && apart->sitting < replicate->sitting;
}

/* Whether it is older than what counts, and of another source, build or workload. */
static bool is_outdated(const struct apart *apart, const struct replicate *newest)
{
    for (enum identity part = 0; is_older(apart, newest) && apart->workload->target->build_count &&
                                 part <= IDENTITY_DEFINITION;
         part++) {
        AUTO_FREE char *own = identity_of(part, apart->workload, &apart->map);
        AUTO_FREE char *usual = identity_of(part, newest->workload, &newest->map);
        if (own && usual && !text_equal(own, usual))
            return true;
    }
    return false;
}

/* A later success does not undo a crash or a wrong result with frame pointers. */
static bool blames_side(const struct apart *apart)
{
    return (note_is(apart->reason, CODE_RUN_FAILED) ||
            note_is(apart->reason, CODE_OUTPUTS_DIFFER)) &&
           text_equal(note_detail(apart->reason, "side"),
                      findings_label(&apart->sitting->findings, apart->side));
}

/* A source that could not be had, or a turn that never came, says nothing about the package. */
static bool has_failed(const struct apart *apart)
{
    const struct workload_findings *workload = apart->workload;
    return workload->left_out &&
           (workload->record->failure || workload->proof.status == PROOF_INVALID ||
            note_is(workload->target->failure, CODE_BUILD_FAILED) ||
            note_is(workload->target->failure, CODE_LIBRARY_FAILED));
}

static bool is_over(const struct figure *figure, double budget_pct)
{
    return figure->verdict == VERDICT_SLOWER && figure->interval.low_pct > budget_pct;
}

static bool is_over_budget(const struct apart *apart, const struct exception *terms)
{
    const struct findings *own = &apart->sitting->findings;
    for (size_t t = 0; t < own->target_count; t++)
        if (own->targets[t].record == apart->workload->target &&
            is_over(&own->targets[t].means[apart->side].figure, terms->budget_pct) &&
            own->targets[t].means[apart->side].parts == own->targets[t].workload_count)
            return true;
    return is_over(&findings_primary(apart->workload, apart->side)->figure,
                   terms->worst_budget_pct);
}

static const char *obstacle_in(const struct package_replicates *package, const struct apart *apart,
                               const struct exception *terms)
{
    const struct replicate *newest = newest_counted(package, apart, true);
    /* Another command under the same name is another use of the package, and no older version. */
    bool is_other_use = note_is(apart->reason, CODE_OTHER_DEFINITION) && !package->recent_nights;
    if (is_outdated(apart, newest) && !is_other_use)
        return NULL;
    if (has_failed(apart))
        return blames_side(apart) || !is_older(apart, newest_counted(package, apart, false))
                   ? CODE_REPLICATE_FAILED
                   : NULL;
    return is_over_budget(apart, terms) ? CODE_OVER_BUDGET_APART : NULL;
}

/* All that have a figure for one of its workloads, or else those on which it failed. */
static struct scope processors_of(const struct target_findings *target, size_t side)
{
    struct scope all = {0};
    for (int failed = 0; failed < 2 && !all.processor_count; failed++)
        for (size_t w = 0; w < target->workload_count; w++) {
            const struct scope *own = &findings_primary(&target->workloads[w], side)->scope;
            for (size_t i = 0; (failed || own->replicates) && i < own->processor_count; i++)
                if (!scope_find(&all, own->processors[i].processor))
                    *ARRAY_PUSH(all.processors, all.processor_count) = own->processors[i];
        }
    return all;
}

static int by_processor(const void *a, const void *b)
{
    return strverscmp(((const struct decision *)a)->processor,
                      ((const struct decision *)b)->processor);
}

static void decide_each(struct decision *whole, struct question question)
{
    AUTO(scope) all = processors_of(question.target, question.side);
    for (size_t i = 0; i < all.processor_count; i++) {
        question.view.processor = all.processors[i].processor;
        struct decision own = decision_of(&question);
        if (!own.raises_no_objection)
            *ARRAY_PUSH(whole->processors, whole->processor_count) = own;
    }
    array_sort(whole->processors, whole->processor_count, sizeof(*whole), by_processor);
}

/* Of two that are undecided, the worse is the one that is harder to settle. */
static bool is_worse(const struct decision *a, const struct decision *b)
{
    if (a->kind != b->kind)
        return a->kind < b->kind;
    /* One with only some workloads has no mean to show. */
    if (text_equal(a->obstacle, CODE_PARTLY_MEASURED) !=
        text_equal(b->obstacle, CODE_PARTLY_MEASURED))
        return text_equal(b->obstacle, CODE_PARTLY_MEASURED);
    if (!a->obstacle != !b->obstacle)
        return a->obstacle != NULL;
    return a->remedy != b->remedy ? a->remedy > b->remedy
                                  : a->overall.change_pct > b->overall.change_pct;
}

/* A package is not kept while there is evidence against it among the results that are in none of
 * its figures: a replicate that failed, or a result of another kind that is over budget. */
static void heed_results_apart(struct decision *whole, const struct question *question)
{
    const struct replicates *all = question->findings->replicates;
    if (!all || whole->kind == DECISION_OPT_OUT)
        return;
    const struct package_replicates *package =
        &all->packages[question->target - question->findings->targets];
    for (size_t i = package->apart_count; !whole->obstacle && i-- > 0;) {
        const struct apart *apart = &all->apart[package->first_apart + i];
        bool is_recent = !package->recent_nights ||
                         (apart->sitting >= all->sittings + package->recent_nights->first &&
                          !apart->sitting->study.plan.rechecks);
        if (is_recent && apart->side == apart->map.places[question->side])
            whole->obstacle = obstacle_in(package, apart, &whole->terms);
        if (!whole->obstacle)
            continue;
        whole->kind = DECISION_UNDECIDED;
        whole->reason = apart->workload->left_out ? note_code(apart->reason) : whole->obstacle;
        whole->objecting_study = apart->sitting->name;
        whole->remedy = REMEDY_NONE;
        whole->wanted = NULL;
        whole->extend = 0;
    }
}

static struct decision decide_package(struct question question)
{
    struct decision each = {0};
    decide_each(&each, question);
    const struct decision *worst = each.processors;
    size_t counted = 0;
    enum combine rule = question.view.rule;
    for (const struct decision *own = each.processors;
         own && own < each.processors + each.processor_count; own++) {
        worst = is_worse(own, worst) ? own : worst;
        counted += rule == COMBINE_WORST ||
                   (own->mean && scope_find(&own->mean->scope, own->processor) &&
                    (rule == COMBINE_MEAN || combined_weight(&question.view, own->processor) > 0));
    }
    bool alone = rule == COMBINE_WORST || (rule == COMBINE_MEAN && each.processor_count == 1);
    struct decision whole = alone && worst ? *worst : decision_of(&question);
    whole.rule = rule;
    if (alone && whole.mean)
        whole.replicates = whole.mean->scope.replicates;
    whole.processors = each.processors;
    whole.processor_count = each.processor_count;
    whole.provisional = counted < 2;
    heed_results_apart(&whole, &question);
    return whole;
}

static void find_alternative(struct decision *decision, struct question question)
{
    const struct plan *plan = &question.findings->study->plan;
    size_t judged = question.side;
    question.about_frames = false;
    question.shares *= plan->side_count - 1;
    for (question.side = 1; question.side < plan->side_count; question.side++) {
        if (question.side == judged || plan->sides[question.side].frames != FRAMES_ON)
            continue;
        struct decision other = decide_package(question);
        free(other.processors);
        /* It must hold wherever the decision does. */
        if (other.kind == DECISION_KEEP && other.processor_count >= decision->processor_count &&
            (!decision->alternative ||
             other.overall.change_pct < decision->alternative_interval.change_pct)) {
            decision->alternative = question.side;
            decision->alternative_interval = other.overall;
        }
    }
}

/* Each processor's decision may be wrong, and so may one that is not simply the worst of those. */
static size_t count_shares(const struct findings *findings, const struct policy *policy,
                           size_t side)
{
    size_t shares = 0;
    for (size_t t = 0; t < findings->target_count; t++) {
        AUTO(scope) all = processors_of(&findings->targets[t], side);
        bool combined = policy_combine(policy, findings->targets[t].arch) != COMBINE_WORST;
        shares += all.processor_count > 1 ? all.processor_count + combined : 1;
    }
    return shares;
}

struct decisions decisions_of(const struct findings *findings, const struct policy *policy)
{
    struct decisions decisions = {.findings = findings,
                                  .policy = policy,
                                  .any_time = findings->until_decided,
                                  .zone_pct = policy_zone(policy, findings->until_decided),
                                  .side = judged_side(&findings->study->plan),
                                  .items = xcalloc(findings->target_count, sizeof(struct decision)),
                                  .count = findings->target_count};
    size_t shares = count_shares(findings, policy, decisions.side);
    for (size_t t = 0; t < decisions.count; t++) {
        const struct target_findings *target = &findings->targets[t];
        const struct question question = {
            findings, target, decisions.side,
            true,     shares, {NULL, policy_combine(policy, target->arch), policy, target->arch}};
        struct decision *decision = &decisions.items[t];
        *decision = decide_package(question);
        if (!decision->obstacle && decision->kind != DECISION_KEEP)
            find_alternative(decision, question);
        decision->grounds_gone = decision->kind == DECISION_KEEP &&
                                 (decision->opted_out || (target->recent_nights &&
                                                          !isnan(target->recent_nights->over_pct)));
        decisions.any_time |= target->recent_nights != NULL;
        decisions.tally[decision->kind]++;
        decisions.provisional += decision->provisional;
        decisions.several |= decision->processor_count > 1;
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
    return cost_a != cost_b ? COMPARE(cost_b, cost_a) : strcmp(a->target->label, b->target->label);
}

struct decision *decisions_ranked(const struct decisions *decisions)
{
    size_t size = sizeof(struct decision);
    struct decision *ranked =
        memcpy(xcalloc(decisions->count, size), decisions->items, decisions->count * size);
    qsort(ranked, decisions->count, size, by_urgency);
    return ranked;
}

const struct decision *decision_on(const struct decision *whole, const char *processor)
{
    for (size_t i = 0; i < whole->processor_count; i++)
        if (strcmp(whole->processors[i].processor, processor) == 0)
            return &whole->processors[i];
    return NULL;
}

struct strlist decision_over_budget_on(const struct decision *whole)
{
    struct strlist names = {0};
    for (size_t i = 0; i < whole->processor_count; i++)
        if (whole->processors[i].kind == DECISION_OPT_OUT)
            strlist_add(&names, whole->processors[i].processor);
    return names;
}

void decisions_release(struct decisions *decisions)
{
    for (size_t i = 0; i < decisions->count; i++)
        free(decisions->items[i].processors);
    free(decisions->items);
}
