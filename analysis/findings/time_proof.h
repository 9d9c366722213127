/* The part of the proof that follows the time. docs/builds.md gives the rules. */
#pragma once

#include "analysis/study/study.h"

/* Below this share of the time in rebuilt code, a cost cannot be counted on to show. */
enum { MIN_REBUILT_PCT = 50 };

/* Of the side's whole CPU time, the kernel's included. */
double time_share_pct(const struct time_split *split, uint64_t samples);
/* On the side that has least; NaN unless all were sampled. */
double time_rebuilt_pct(const struct workload_record *workload);
/* What holds most of the rest, as a note with its remedy. */
struct note *time_other_holder(const struct workload_record *workload);
/* Whether the flags reached the code that holds the time. */
struct proof time_prove(const struct plan *plan, const struct workload_record *workload);
