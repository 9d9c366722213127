/* Whether the code that a workload really mapped bears out its sides' facts. docs/builds.md gives
 * the rules; whoever changes them raises SUMMARY_RULES. */
#pragma once

#include "analysis/study/study.h"

/* Unproven, without a reason, unless the workload has its traces. */
struct proof proof_from_traces(const struct plan *plan, const struct target_record *target,
                               const struct workload_record *workload);
