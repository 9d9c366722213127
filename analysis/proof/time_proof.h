/* Where a workload spends its CPU time, and whether the flags reached that code. This is the part
 * of the proof that rests on samples. docs/builds.md gives the rules. The caller owns the notes. */
#pragma once

#include "analysis/study/study.h"

/* Shares of the time in rebuilt code. Below LOW_REBUILT_PCT a report warns. Below MIN_REBUILT_PCT
 * even a cost of four times the margin in that code would not show. */
enum { LOW_REBUILT_PCT = 50, MIN_REBUILT_PCT = 25 };

/* The share of CPU time in rebuilt code, on the side that has least. NaN unless all were
 * sampled. */
double time_rebuilt_pct(const struct workload_record *workload);
/* Whether that share is below MIN_REBUILT_PCT, or a single file that was not rebuilt has more. */
bool time_is_too_little(const struct workload_record *workload);
/* A note that only @rebuilt_pct of the time is in rebuilt code. Its cause names what has most of
 * the rest. */
struct note *time_little_rebuilt(const struct workload_record *workload, double rebuilt_pct);
/* Whether most of the time is in rebuilt functions that have a frame. */
bool time_is_mostly_framed(const struct time_split *split);
/* A note if a side that omits frame pointers spends most of its time in functions that have a frame
 * all the same. Otherwise NULL. */
struct note *time_framed_anyway(const struct plan *plan, const struct workload_record *workload);
/* Proves that each side's flags reached the code in which it spends its time. */
struct proof time_prove(const struct plan *plan, const struct workload_record *workload);
