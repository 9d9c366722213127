#include "analysis/findings/profile_findings.h"

#include <stdlib.h>

struct profile_findings *profile_findings_new(const struct workload_record *workload,
                                              const struct plan *plan)
{
    const struct profile *profile = workload->profile;
    struct profile_findings *findings = xcalloc(1, sizeof(*findings));
    findings->record = profile;
    for (size_t side = 0; side < profile->side_count; side++) {
        findings->benefits[side] = benefit_of(profile, side);
        findings->costs[side] = cost_of(profile, side);
        for (size_t kind = 0; kind < UNWINDER_KINDS; kind++)
            findings->unwinders[side][kind] = unwinder_figures_of(workload, plan, side, kind);
    }
    findings->prices = xcalloc(profile->cost_count, sizeof(*findings->prices));
    for (size_t i = 0; i < profile->cost_count; i++)
        findings->prices[i] = benefit_price(&profile->costs[i]);
    findings->needed_bytes = benefit_needed_bytes(profile);

    return findings;
}

void profile_findings_free(struct profile_findings *findings)
{
    if (!findings)
        return;
    for (size_t side = 0; side < MAX_SIDES; side++) {
        benefit_release(&findings->benefits[side]);
        cost_release(&findings->costs[side]);
    }
    free(findings->prices);
    free(findings);
}
