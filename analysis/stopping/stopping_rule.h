/* The rule by which one workload ends: at a fixed number of pairs, at the time limit, or once its
 * interval is narrow enough. Everything here follows from the plan and the stored samples,
 * so a resumed study goes on as an uninterrupted one would. */
#pragma once

#include "analysis/study/study.h"

struct stopping_rule {
    enum stop_reason stop; /* STOP_NONE: go on */
    size_t pairs;
    size_t most_pairs;     /* 0 unless their number is fixed */
    double half_width_pct; /* infinite if unknown */
    double pairs_needed;   /* a forecast of the pairs in all */
    double seconds_left;   /* a forecast */
};

/* Call it after each pair, starting from a zeroed @rule. @pair_s is what one more would cost.
 */
void stopping_rule_update(struct stopping_rule *rule, const struct plan *plan,
                          const struct workload_record *workload, double pair_s);
/* How many more pairs @workload must have before the time limit may end it. */
size_t stopping_rule_pairs_owed(const struct plan *plan, const struct workload_record *workload);
/* Whether the ratio of @side's total time is so far from its trimmed mean ratio that a rare, large
 * cost may be hiding. Measuring then goes on. */
bool stopping_rule_total_differs(const struct plan *plan, const struct workload_record *workload,
                                 size_t side);
/* How many pairs should share a layout that takes @relink_s to make. */
uint64_t stopping_rule_pairs_per_layout(const struct plan *plan, double relink_s, double pair_s);
/* The first layout that the next pair can be on. */
uint32_t stopping_rule_next_layout(const struct workload_record *workload);
