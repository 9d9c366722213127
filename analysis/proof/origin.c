#include "analysis/proof/origin.h"

#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/proof/proof.h"
#include "analysis/proof/repeat.h"
#include "analysis/stats/geomean.h"
#include "analysis/stats/rounded.h"
#include "analysis/stats/stopping.h"
#include "analysis/study/codes.h"

static struct proof prove_command(const struct plan *plan, const struct target_record *target,
                                  const struct workload_record *workload)
{
    (void)plan, (void)target, (void)workload;
    return (struct proof){PROOF_UNPROVEN, NOTE(CODE_NOT_BUILT)};
}

static struct proof prove_imported(const struct plan *plan, const struct target_record *target,
                                   const struct workload_record *workload)
{
    (void)plan, (void)workload;
    return (struct proof){PROOF_UNPROVEN, NOTE(CODE_IMPORTED, "tool", target->name)};
}

/* Adjusting takes most of a report's time, and other metrics only back these up. */
static bool is_worth_adjusting(const struct workload_record *workload, const char *metric)
{
    return text_equal(metric, workload->primary) || text_equal(metric_kind(metric), "time") ||
           text_equal(metric, "cycles");
}

static struct estimate estimate_paired(const struct plan *plan,
                                       const struct workload_record *workload, const char *metric,
                                       struct quotient of, bool *has_zeros)
{
    AUTO(pairing)
    pairing = plan->adjusts && !workload->single_layout && is_worth_adjusting(workload, metric)
                  ? pairing_adjusted(workload, metric, of)
                  : pairing_of(workload, metric, of, !workload->single_layout);
    struct estimate estimate = estimate_pairs(pairing.pairs, pairing.count);
    estimate_widen(&estimate, pairing.widening);
    estimate.steered = plan->goal == GOAL_DECISIONS;
    if (plan->precision_pct > 0)
        stopping_compensate(&estimate);
    estimate.others = plan_comparisons(plan) - 1;
    *has_zeros = pairing.has_zeros;
    return estimate;
}

/* NaN where the study's release did not store it. */
static double step_of(const struct workload_record *workload, const char *metric, size_t side)
{
    for (size_t i = 0; i < workload->rounding_count; i++)
        if (text_equal(workload->roundings[i].metric, metric))
            return numbers_at(&workload->roundings[i].steps, side);
    return NAN;
}

static struct rounded estimate_side(const struct pairing *runs, double step)
{
    struct rounded side = {0};
    if (!(step > 0)) {
        side.estimate = estimate_pairs(runs->pairs, runs->count);
        estimate_release(&side.estimate);
        return side;
    }
    AUTO_FREE double *logs = xcalloc(runs->count, sizeof(*logs));
    for (size_t i = 0; i < runs->count; i++)
        logs[i] = runs->pairs[i].log_ratio;
    return rounded_of(logs, runs->count, step);
}

/* Each side's runs give a trimmed mean of their own, and the errors add (Yuen, Welch). */
static struct estimate estimate_unpaired(const struct plan *plan,
                                         const struct workload_record *workload, const char *metric,
                                         struct quotient of, bool *has_zeros)
{
    (void)plan;
    struct rounded sides[2];
    *has_zeros = false;
    for (size_t i = 0; i < 2; i++) {
        size_t side = i ? of.side : of.baseline;
        AUTO(pairing) runs = pairing_of_side(&workload->series, metric, side);
        *has_zeros |= runs.has_zeros;
        sides[i] = estimate_side(&runs, step_of(workload, metric, side));
    }
    struct estimate ratio = rounded_ratio(&sides[1], &sides[0]);
    ratio.pairs = ratio.units = MIN(sides[0].estimate.pairs, sides[1].estimate.pairs);
    return ratio;
}

static const struct origin_rules rules[ORIGIN_KINDS] = {
    [ORIGIN_BUILT] = {proof_from_traces, estimate_paired, geomean_shared, repeat_run,
                      .paired = true, .about_frames = true},
    [ORIGIN_COMMAND] = {prove_command, estimate_paired, geomean_shared, repeat_compare,
                        .paired = true},
    [ORIGIN_IMPORTED] = {prove_imported, estimate_unpaired, geomean_independent, repeat_import,
                         .paired = false},
    [ORIGIN_PREBUILT] = {proof_from_traces, estimate_paired, geomean_shared, repeat_run,
                         .paired = true, .about_frames = true},
};

const struct origin_rules *origin_rules_of(const struct plan *plan)
{
    return &rules[plan_origin(plan)];
}

struct proof proof_of(const struct plan *plan, const struct target_record *target,
                      const struct workload_record *workload)
{
    struct proof proof = workload->side_count ? origin_rules_of(plan)->prove(plan, target, workload)
                                              : (struct proof){PROOF_UNPROVEN, NULL};
    bool timeless = workload->clock && !workload_reported(workload, workload->primary);
    if (proof.status == PROOF_INVALID ||
        !(workload->mismatch || timeless || workload->stated_proof))
        return proof;
    proof_release(&proof);
    if (timeless)
        return (struct proof){PROOF_INVALID,
                              note_because(NOTE(CODE_RUNS_BY_CLOCK), note_copy(workload->clock))};
    if (workload->mismatch)
        return (struct proof){PROOF_INVALID, note_copy(workload->mismatch)};
    return (struct proof){workload->stated_proof->status,
                          note_copy(workload->stated_proof->reason)};
}

bool proof_is_invalid(const struct plan *plan, const struct target_record *target,
                      const struct workload_record *workload)
{
    AUTO(proof) proof = proof_of(plan, target, workload);
    return proof.status == PROOF_INVALID;
}
