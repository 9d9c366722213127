#include "analysis/decide/policy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"
#include "analysis/study/study.h"

static const double default_worst_budget_pct = 5;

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
    for (size_t i = 0; i < policy->acknowledgement_count; i++) {
        free(policy->acknowledgements[i].workload);
        free(policy->acknowledgements[i].until);
        free(policy->acknowledgements[i].reason);
    }
    free(policy->acknowledgements);
    for (size_t i = 0; i < policy->exception_count; i++) {
        free(policy->exceptions[i].package);
        free(policy->exceptions[i].reason);
    }
    free(policy->exceptions);
    strlist_release(&policy->opted_out);
}
