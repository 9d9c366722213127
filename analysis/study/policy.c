#include "analysis/study/policy.h"

#include <string.h>

#include "analysis/base/text.h"
#include "analysis/study/processor.h"

static const double default_worst_budget_pct = 5, default_max_slowdown_pct = 2;
static const double default_zone_pct = 0.5, max_default_zone_share = 0.25;

const char *const combine_names[] = {"worst", "mean", "weights", "average", NULL};

/* clang-format off */
static const struct record_type weight_type = RECORD_TYPE(weight,
    FIELD(weight, processor, NAME),
    FIELD(weight, weight, NUMBER));

static const struct record_type exception_type = RECORD_TYPE(exception,
    FIELD(exception, package, NAME),
    FIELD(exception, budget_pct, NUMBER),
    FIELD(exception, worst_budget_pct, NUMBER),
    FIELD(exception, reason, STRING));

static const struct record_type acknowledgement_type = RECORD_TYPE(acknowledgement,
    FIELD(acknowledgement, workload, NAME),
    FIELD(acknowledgement, until, NAME),
    FIELD(acknowledgement, reason, STRING));

const struct record_type policy_type = RECORD_TYPE(policy,
    FIELD(policy, budget_pct, NUMBER),
    FIELD(policy, worst_budget_pct, NUMBER),
    FIELD(policy, confidence_pct, NUMBER),
    FIELD(policy, zone_pct, NUMBER),
    FIELD(policy, no_zone, BOOL),
    FIELD_OF(policy, combine, ENUM, combine_names),
    FIELD_LIST(policy, weights, weight_count, &weight_type),
    FIELD_LIST(policy, exceptions, exception_count, &exception_type),
    FIELD(policy, opted_out, STRINGS),
    FIELD(policy, max_slowdown_pct, NUMBER),
    FIELD(policy, min_step_pct, NUMBER),
    FIELD(policy, max_age_s, NUMBER),
    FIELD_LIST(policy, acknowledgements, acknowledgement_count, &acknowledgement_type));
/* clang-format on */

struct exception policy_for(const struct policy *policy, const char *package)
{
    struct exception terms = {0};
    for (size_t i = 0; i < policy->exception_count; i++)
        if (text_equal(policy->exceptions[i].package, package))
            terms = policy->exceptions[i];
    double worst = policy->worst_budget_pct > 0
                       ? policy->worst_budget_pct
                       : fmax(default_worst_budget_pct, policy->budget_pct);
    /* Or a package that was granted more would fail on its workloads all the same. */
    if (!(terms.worst_budget_pct > 0))
        terms.worst_budget_pct = fmax(worst, terms.budget_pct);
    if (!(terms.budget_pct > 0))
        terms.budget_pct = policy->budget_pct;
    return terms;
}

enum combine policy_combine(const struct policy *policy, const char *arch)
{
    for (size_t i = 0; i < policy->weight_count; i++)
        if (processor_has_arch(policy->weights[i].processor, arch))
            return COMBINE_WEIGHTS;
    return policy->combine == COMBINE_WEIGHTS ? COMBINE_WORST : policy->combine;
}

double policy_zone(const struct policy *policy)
{
    if (policy->no_zone)
        return 0;
    if (policy->zone_pct > 0)
        return policy->zone_pct;
    double least_pct = fmin(policy->budget_pct, policy_for(policy, NULL).worst_budget_pct);
    for (size_t i = 0; i < policy->exception_count; i++) {
        const struct exception *own = &policy->exceptions[i];
        least_pct = fmin(least_pct, own->budget_pct > 0 ? own->budget_pct : INFINITY);
        least_pct = fmin(least_pct, own->worst_budget_pct > 0 ? own->worst_budget_pct : INFINITY);
    }
    return fmin(default_zone_pct, max_default_zone_share * least_pct);
}

double policy_max_slowdown(const struct policy *policy)
{
    return policy->max_slowdown_pct > 0 ? policy->max_slowdown_pct : default_max_slowdown_pct;
}

const char *policy_acknowledges(const struct policy *policy, const char *target,
                                const char *workload, const char *started)
{
    for (size_t i = 0; i < policy->acknowledgement_count; i++) {
        const struct acknowledgement *entry = &policy->acknowledgements[i];
        if (strncmp(started, entry->until, strlen(entry->until)) <= 0 &&
            study_glob_matches(entry->workload, target, workload))
            return entry->reason;
    }
    return NULL;
}

void policy_release(struct policy *policy)
{
    record_release(&policy_type, policy);
}

struct policy_index policy_index_of(const struct policy *policy)
{
    struct policy_index index = {policy, .opted_out = index_of_list(&policy->opted_out),
                                 .zone_pct = policy_zone(policy)};
    for (size_t i = 0; i < policy->exception_count; i++)
        index_set(&index.exceptions, policy->exceptions[i].package, i);
    return index;
}

struct policy policy_index_narrow(const struct policy_index *index, const char *package)
{
    struct policy own = *index->policy;
    size_t exception = index_get(&index->exceptions, package),
           listed = index_get(&index->opted_out, package);
    own.exception_count = exception != NOT_INDEXED;
    own.exceptions = own.exception_count ? &own.exceptions[exception] : NULL;
    own.opted_out.count = listed != NOT_INDEXED;
    own.opted_out.items = own.opted_out.count ? &own.opted_out.items[listed] : NULL;
    own.zone_pct = index->zone_pct;
    return own;
}

void policy_index_release(struct policy_index *index)
{
    index_release(&index->exceptions);
    index_release(&index->opted_out);
}
