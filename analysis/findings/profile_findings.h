/* All that follows from one workload's profile. It points into the profile. */
#pragma once

#include "analysis/findings/benefit.h"
#include "analysis/findings/cost.h"
#include "analysis/findings/unwinder_figures.h"
#include "analysis/study/series.h"

struct profile_findings {
    const struct profile *record;
    struct benefit benefits[MAX_SIDES];
    struct unwinder_figures unwinders[MAX_SIDES][UNWINDER_KINDS];
    struct cost costs[MAX_SIDES]; /* against the baseline, whose own gives the shares of its time */
    struct price *prices;         /* for each of the profile's ways of sampling */
    double needed_bytes;          /* as benefit_needed_bytes() gives them */
};

/* @workload has a profile. */
struct profile_findings *profile_findings_new(const struct workload_record *workload,
                                              const struct plan *plan);
/* Accepts NULL. */
void profile_findings_free(struct profile_findings *findings);
