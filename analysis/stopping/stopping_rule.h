/* How many pairs a workload gets. Everything here follows from the plan and the stored samples,
 * so a resumed study goes on as an uninterrupted one would. */
#pragma once

#include "analysis/study/study.h"

struct stopping_rule {
    enum stop_reason stop; /* STOP_NONE: go on */
    size_t pairs;
    size_t most_pairs;     /* 0 unless their number is fixed */
    double half_width_pct; /* infinite if unknown */
    double pairs_needed;   /* a forecast, like the next */
    double seconds_left;
};

/* Call it after each pair, starting from a zeroed @rule. @pair_s is what one more would cost.
 */
void stopping_rule_update(struct stopping_rule *rule, const struct plan *plan,
                          const struct workload_record *workload, double pair_s);
/* Whether the total of @side is so far from its typical ratio that measuring should go on. */
bool stopping_rule_minds_total(const struct plan *plan, const struct workload_record *workload,
                               size_t side);
/* How many more pairs the default link, which is shown beside the average, should get. */
size_t stopping_rule_default_link_pairs(const struct plan *plan, const struct series *series);
/* How many pairs should share a layout that takes @relink_s to make. */
uint64_t stopping_rule_pairs_per_layout(const struct plan *plan, double relink_s, double pair_s);
/* The first layout that the next pair can be on. */
uint32_t stopping_rule_next_layout(const struct workload_record *workload);
