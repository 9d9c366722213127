#include "analysis/decide/decisions.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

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

/* Whether it is of another source, build or workload than the @newest that counts. */
static bool is_other_version(const struct apart *apart, const struct replicate *newest)
{
    for (enum identity part = 0;
         newest && apart->workload->target->build_count && part <= IDENTITY_DEFINITION; part++) {
        AUTO_FREE char *own = identity_of(part, apart->workload, &apart->map);
        AUTO_FREE char *usual = identity_of(part, newest->workload, &newest->map);
        if (own && usual && !text_equal(own, usual))
            return true;
    }
    return false;
}

static bool names_side(const struct apart *apart)
{
    return text_equal(note_detail(apart->reason, "side"),
                      findings_label(&apart->sitting->findings, apart->side));
}

/* A later success does not undo a crash or a wrong result with frame pointers. */
static bool blames_side(const struct apart *apart)
{
    return (note_is(apart->reason, CODE_RUN_FAILED) ||
            note_is(apart->reason, CODE_OUTPUTS_DIFFER)) &&
           names_side(apart);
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
    const struct target_findings *target = apart_target(apart);
    const struct mean *mean = &target->means[apart->side];
    return (is_over(&mean->figure, terms->budget_pct) && mean->parts == target->workload_count) ||
           is_over(&findings_primary(apart->workload, apart->side)->figure,
                   terms->worst_budget_pct);
}

/* Whether so many studies measured its workload that one which failed, and not on the side with
 * frames, says more about its machine than about the package. */
static bool is_rare_failure(const struct package_replicates *package, const struct apart *apart,
                            const struct replicates *all)
{
    const char *name = apart->workload->record->name;
    size_t failed = 0, measured = 0;
    for (size_t i = 0; i < package->apart_count; i++) {
        const struct apart *other = &all->apart[package->first_apart + i];
        failed += other->side == other->map.places[1] && has_failed(other) &&
                  text_equal(other->workload->record->name, name);
    }
    for (size_t i = 0; i < package->count; i++)
        if (text_equal(package->workloads[i].representative.workload->record->name, name))
            measured = package->workloads[i].count;
    return !names_side(apart) && !note_is(apart->reason, CODE_OUTPUTS_DIFFER) &&
           !is_other_version(apart, newest_counted(package, apart, true)) &&
           measured >= SOUND_FOR_EACH_FLAWED * MAX(failed, 1);
}

static const char *obstacle_in(const struct package_replicates *package, const struct apart *apart,
                               const struct decision *whole, const struct replicates *all)
{
    const struct replicate *newest = newest_counted(package, apart, true);
    /* Another command under the same name is another use of the package, and no older version. */
    bool is_other_use = note_is(apart->reason, CODE_OTHER_DEFINITION) && !package->recent_nights;
    if (is_older(apart, newest) && is_other_version(apart, newest) && !is_other_use)
        return NULL;
    if (has_failed(apart) && whole->rule == COMBINE_AVERAGE && is_rare_failure(package, apart, all))
        return NULL;
    if (has_failed(apart))
        return blames_side(apart) || !is_older(apart, newest_counted(package, apart, false))
                   ? CODE_REPLICATE_FAILED
                   : NULL;
    return is_over_budget(apart, &whole->terms) ? CODE_OVER_BUDGET_APART : NULL;
}

static int by_processor(const void *a, const void *b)
{
    return strverscmp(((const struct decision *)a)->processor,
                      ((const struct decision *)b)->processor);
}

static void decide_each(struct decision *whole, struct question question)
{
    AUTO(scope) all = view_processors(question.target, question.side);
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
            whole->obstacle = obstacle_in(package, apart, whole, all);
        if (!whole->obstacle)
            continue;
        whole->kind = DECISION_UNDECIDED;
        whole->reason = apart->workload->left_out ? note_code(apart->reason) : whole->obstacle;
        whole->deciding.in_zone = false;
        whole->objecting_study = apart->sitting->name;
        whole->remedy = REMEDY_NONE;
        whole->wanted = NULL;
        whole->extend = 0;
    }
}

/* How many decisions share the policy's chance of a wrong one. */
struct shares {
    size_t packages; /* the decisions on whole packages, and those of which they are the worst */
    size_t
        processors; /* the decisions on single processors that are only shown beside an average */
};

static struct decision decide_package(struct question question, struct shares shares)
{
    enum combine rule = question.view.rule;
    struct decision each = {0};
    question.shares = rule == COMBINE_AVERAGE ? shares.processors : shares.packages;
    decide_each(&each, question);
    question.shares = shares.packages;
    const struct decision *worst = each.processors;
    for (size_t i = 0; i < each.processor_count; i++)
        worst = is_worse(&each.processors[i], worst) ? &each.processors[i] : worst;
    bool alone =
        worst && (rule == COMBINE_WORST || (rule != COMBINE_WEIGHTS && each.processor_count == 1));
    question.view.processor = alone ? worst->processor : NULL;
    struct decision whole = decision_of(&question);
    if (alone && each.processor_count == 1)
        each.processors[0] = whole;
    whole.rule = rule;
    if (alone && whole.mean && rule != COMBINE_AVERAGE)
        whole.replicates = whole.mean->scope.replicates;
    whole.processors = each.processors;
    whole.processor_count = each.processor_count;
    whole.provisional = (rule == COMBINE_WORST ? each.processor_count : whole.combined) < 2;
    heed_results_apart(&whole, &question);
    return whole;
}

static void find_alternative(struct decision *decision, struct question question,
                             struct shares shares)
{
    const struct plan *plan = &question.findings->study->plan;
    size_t judged = question.side;
    question.about_frames = false;
    shares.packages *= plan->side_count - 1;
    question.scaled_shares *= plan->side_count - 1;
    for (question.side = 1; question.side < plan->side_count; question.side++) {
        if (question.side == judged || plan->sides[question.side].frames != FRAMES_ON)
            continue;
        struct decision other = decide_package(question, shares);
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

/* Each processor's decision may be wrong, and so may one that is not simply the worst of those. An
 * average does not rest on its processors' decisions, so more processors do not widen it. */
static struct shares count_shares(const struct findings *findings, const struct policy *policy,
                                  size_t side)
{
    struct shares shares = {0};
    for (size_t t = 0; t < findings->target_count; t++) {
        AUTO(scope) all = view_processors(&findings->targets[t], side);
        enum combine rule = policy_combine(policy, findings->targets[t].arch);
        shares.packages += all.processor_count > 1 && rule != COMBINE_AVERAGE
                               ? all.processor_count + (rule != COMBINE_WORST)
                               : 1;
        shares.processors += MAX(all.processor_count, 1);
    }
    return shares;
}

static void decide_all(struct decisions *decisions, size_t scaled_shares)
{
    const struct findings *findings = decisions->findings;
    const struct policy *policy = decisions->policy;
    struct shares shares = count_shares(findings, policy, decisions->side);
    AUTO(policy_index) index = policy_index_of(policy);
    for (size_t t = 0; t < decisions->count; t++) {
        const struct target_findings *target = &findings->targets[t];
        const struct policy own = policy_index_narrow(&index, target->record->name);
        const struct question question = {
            .findings = findings,
            .target = target,
            .side = decisions->side,
            .about_frames = true,
            .scaled_shares = scaled_shares,
            .view = {NULL, policy_combine(policy, target->arch), &own, target->arch}};
        struct decision *decision = &decisions->items[t];
        free(decision->processors);
        *decision = decide_package(question, shares);
        if (!decision->obstacle && decision->kind != DECISION_KEEP)
            find_alternative(decision, question, shares);
    }
}

/* Only a package that is beyond the zone when scaled can be kept wrongly by its scaled bound, and
 * at least half of those packages show it in their estimates. */
static size_t count_over_if_scaled(const struct decisions *decisions)
{
    size_t count = 0;
    for (size_t t = 0; t < decisions->count; t++) {
        const struct deciding_figure *own = &decisions->items[t].deciding;
        count += own->scale > 1 &&
                 own->scale * own->interval.change_pct > own->budget_pct + decisions->zone_pct;
    }
    return count;
}

struct decisions decisions_of(const struct findings *findings, const struct policy *policy)
{
    struct decisions decisions = {.findings = findings,
                                  .policy = policy,
                                  .any_time = findings->until_decided,
                                  .zone_pct = policy_zone(policy),
                                  .side = judged_side(&findings->study->plan),
                                  .items = xcalloc(findings->target_count, sizeof(struct decision)),
                                  .count = findings->target_count};
    decide_all(&decisions, 1);
    size_t over = count_over_if_scaled(&decisions);
    if (over > 1)
        decide_all(&decisions, over * over);
    for (size_t t = 0; t < decisions.count; t++) {
        struct decision *decision = &decisions.items[t];
        const struct recent_nights *recent_nights = decision->target->recent_nights;
        decision->grounds_gone =
            decision->kind == DECISION_KEEP &&
            (decision->opted_out || (recent_nights && !isnan(recent_nights->over_pct)));
        decisions.any_time |= recent_nights != NULL;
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

bool decisions_compare_frames(const struct decisions *decisions, const struct decision *decision)
{
    return decision->mean && !decision->target->compilers_differ &&
           judged_side_is_fit(&decisions->findings->study->plan, decisions->side);
}

void decisions_release(struct decisions *decisions)
{
    for (size_t i = 0; i < decisions->count; i++)
        free(decisions->items[i].processors);
    free(decisions->items);
}
