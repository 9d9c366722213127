#include "analysis/stopping/replay.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/proof/proof.h"
#include "analysis/stopping/stopping.h"
#include "analysis/study/codes.h"
#include "analysis/study/series.h"

/* Under a plan for packages, workloads skip layouts. */
static char *check_draws(const struct plan *plan, uint64_t seed, const char *label,
                         const struct workload_record *workload)
{
    const struct series *series = &workload->series;
    const struct column *primary =
        series_column(series, workload->primary ? workload->primary : "");
    size_t fixed = series_count(series, false);
    if (series->count && (!primary || !workload->pairs_per_layout))
        return xstrdup("it has samples, but not of its primary metric");
    for (size_t i = 0; i < series->count; i++) {
        if (series->pairs[i].lost)
            continue;
        uint8_t order[MAX_SIDES];
        draws_order(order, series->sides, draws_seed(seed, label, SAMPLES_STREAM), i);
        if (memcmp(order, series->pairs[i].order, series->sides) != 0)
            return xasprintf("round %zu did not run in the order that the seed gives", i);
        size_t due = (i - fixed) / workload->pairs_per_layout + 1;
        if (i >= fixed && (workload->single_layout || series->pairs[i].layout < due ||
                           (series->pairs[i].layout > due && !plan->goal)))
            return xasprintf("round %zu is not on the layout that was due", i);
        for (size_t side = 0; side < series->sides && workload->state != WORKLOAD_FAILED; side++)
            if (isnan(primary->values[i * series->sides + side]))
                return xasprintf("round %zu lacks a value of %s", i, workload->primary);
    }
    return NULL;
}

/* Replays the stopping rule, and returns the pairs at which it stops; 0 if it does not. */
static size_t replay(const struct plan *plan, const struct workload_record *workload, size_t pairs)
{
    struct workload_record partial = *workload;
    struct plan untimed = *plan;
    struct stopping_rule rule = {0};
    untimed.time_limit_s = NAN;
    partial.stopped_by = STOP_NONE;
    partial.doublings = partial.first_pairs = 0;
    size_t fixed = workload->single_layout ? 0 : series_count(&workload->series, false);
    for (size_t count = 1; count <= pairs; count++) {
        partial.series.count = fixed + count;
        stopping_rule_update(&rule, &untimed, &partial, 0);
        if (rule.stop)
            return count;
    }
    return 0;
}

static char *check_count(const struct study *study, const struct workload_record *workload)
{
    const struct plan *plan = &study->plan;
    size_t lost = workload_lost_pairs(workload);
    size_t pairs = series_count(&workload->series, !workload->single_layout);
    bool done = workload->state == WORKLOAD_DONE;
    if (done && (!pairs || pairs != workload->first_pairs << workload->doublings))
        return xasprintf("it has %zu pairs, but ended with %" PRIu64, pairs,
                         workload->first_pairs << workload->doublings);
    if (lost)
        return xasprintf("damage has taken %zu of its pairs (--resume measures them again)", lost);
    /* The ends of a plan for packages are for goal.h to check. */
    if (!done || plan->goal)
        return NULL;
    /* Pairs that stand in for lost ones need not have led to the same stop. */
    if (notes_find(&workload->warnings, CODE_MEASURED_AGAIN))
        return NULL;
    size_t due = replay(plan, workload, workload->first_pairs);
    if (workload->stopped_by == STOP_MOOT && !due && stopping_check_has_failed(study))
        return NULL;
    if (workload->stopped_by == STOP_TIME
            ? !(fmax(plan->time_limit_s, plan->total_time_s) > 0) ||
                  (due && due < workload->first_pairs) ||
                  workload->first_pairs < plan->least_units * workload->pairs_per_layout
            : due != workload->first_pairs)
        return xasprintf("it stopped at %" PRIu64 " pairs, which is not where its plan stops",
                         workload->first_pairs);
    return NULL;
}

void replay_study(struct strlist *problems, const struct study *study)
{
    for (size_t t = 0; method_of(&study->plan)->paired && t < study->target_count; t++)
        for (size_t w = 0; w < study->targets[t].workload_count; w++) {
            const struct workload_record *workload = &study->targets[t].workloads[w];
            AUTO_FREE char *label = xasprintf("%s/%s", study->targets[t].name, workload->name);

            AUTO_FREE char *problem =
                check_draws(&study->plan, target_seed(study, &study->targets[t]), label, workload);
            if (!problem && !proof_is_invalid(&study->plan, &study->targets[t], workload))
                problem = check_count(study, workload);
            if (problem)
                strlist_take(problems, xasprintf("%s: %s", label, problem));
        }
    goal_verify(problems, study);
}
