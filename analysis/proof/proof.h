/* The proof that a comparison measures what it claims: that the workload ran rebuilt code, and that
 * each side's flags had their effect on that code. docs/builds.md gives the rules. Whoever changes
 * them must raise SUMMARY_RULES in analysis/trend/summary.h. */
#pragma once

#include "analysis/study/method.h"

/* Judges what the study recorded of @workload. It applies today's rules, whenever the study was
 * made. The caller releases the result. */
struct proof proof_of(const struct plan *plan, const struct target_record *target,
                      const struct workload_record *workload);
bool proof_is_invalid(const struct plan *plan, const struct target_record *target,
                      const struct workload_record *workload);
/* The part of proof_of() that judges the files which each side mapped, and its time in them. The
 * result is unproven, without a reason, unless workload_has_traces(). */
struct proof proof_from_traces(const struct plan *plan, const struct target_record *target,
                               const struct workload_record *workload);
