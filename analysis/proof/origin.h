/* How the evidence of each origin of a side is weighed. */
#pragma once

#include "analysis/study/pairing.h"

struct origin_rules {
    /* Judges what a workload's sides recorded. */
    struct proof (*prove)(const struct plan *plan, const struct target_record *target,
                          const struct workload_record *workload);
    struct estimate (*estimate)(const struct plan *plan, const struct workload_record *workload,
                                const char *metric, struct quotient of, bool *has_zeros);
    /* The mean of one target's workloads. */
    struct estimate (*combine)(const struct estimate *parts, size_t count);
    /* Adds the command that makes such a study again. */
    void (*repeat)(struct strbuf *out, const struct study *study);
    /* Its samples are pairs that followed the plan and the seed. */
    bool paired;
    /* Its figures claim what a flag costs, and not only how some ready files compare. */
    bool about_frames;
};

const struct origin_rules *origin_rules_of(const struct plan *plan);

/* By today's rules, whenever the study was made. */
struct proof proof_of(const struct plan *plan, const struct target_record *target,
                      const struct workload_record *workload);
bool proof_is_invalid(const struct plan *plan, const struct target_record *target,
                      const struct workload_record *workload);
