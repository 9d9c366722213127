/* The part of the proof that follows the time. docs/builds.md gives the rules. */
#pragma once

#include "analysis/study/study.h"

/* Shares of the time in rebuilt code. Below the first, the reader is told. Below the second, even a
 * cost of four times the margin in that code would not show. */
enum { LOW_REBUILT_PCT = 50, MIN_REBUILT_PCT = 25 };

/* Of the side's whole CPU time, the kernel's included. */
double time_share_pct(const struct time_split *split, uint64_t samples);
/* On the side that has least; NaN unless all were sampled. */
double time_rebuilt_pct(const struct workload_record *workload);
/* Whether it is below the minimum, or one other file holds more. */
bool time_is_too_little(const struct workload_record *workload);
/* Says that only @rebuilt_pct is, with what holds most of the rest and its remedy as the cause. */
struct note *time_little_rebuilt(const struct workload_record *workload, double rebuilt_pct);
/* Whether most of the time is in rebuilt functions that have a frame. */
bool time_is_mostly_framed(const struct time_split *split);
/* Says so if much of the time is in functions that have a frame on a side that omits them; or NULL.
 */
struct note *time_framed_anyway(const struct plan *plan, const struct workload_record *workload);
/* Whether the flags reached the code that holds the time. */
struct proof time_prove(const struct plan *plan, const struct workload_record *workload);
