/* The proof that a comparison measures what it claims: that the workload ran rebuilt code, and that
 * each side's flags had their effect on that code. docs/builds.md gives the rules. Whoever changes
 * them must raise SUMMARY_RULES in analysis/trend/summary.h. */
#pragma once

#include "analysis/study/method.h"
#include "analysis/study/study.h"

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

/* Shares of the time in rebuilt code. Below LOW_REBUILT_PCT a report warns. Below MIN_REBUILT_PCT
 * even a cost of four times the margin in that code would not show. */
enum { LOW_REBUILT_PCT = 50, MIN_REBUILT_PCT = 25 };

/* The share of CPU time in rebuilt code on the side with least; NaN unless all were sampled. */
double time_rebuilt_pct(const struct workload_record *workload);
/* Whether that share is below MIN_REBUILT_PCT, or a single file that was not rebuilt has more. */
bool time_is_too_little(const struct workload_record *workload);
/* A note that only @rebuilt_pct of the time is in rebuilt code. Its cause names what has most of
 * the rest. */
struct note *time_little_rebuilt(const struct workload_record *workload, double rebuilt_pct);
/* A note if a side that omits frame pointers spends most of its time in functions that have a frame
 * all the same. Otherwise NULL. */
struct note *time_framed_anyway(const struct plan *plan, const struct workload_record *workload);
