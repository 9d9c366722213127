#include "analysis/study/method.h"

#include <math.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/stats/geomean.h"
#include "analysis/stats/rounded.h"
#include "analysis/stats/sequential.h"
#include "analysis/study/codes.h"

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
    estimate.steered = plan->goal == GOAL_DECISIONS || (plan->change && !plan->pairs);
    if (plan->precision_pct > 0)
        sequential_compensate(&estimate);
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

static const struct method methods[ORIGIN_KINDS] = {
    [ORIGIN_BUILT] = {estimate_paired, geomean_shared, .paired = true, .about_frames = true},
    [ORIGIN_COMMAND] = {estimate_paired, geomean_shared, .paired = true},
    [ORIGIN_IMPORTED] = {estimate_unpaired, geomean_independent, .paired = false},
    [ORIGIN_PREBUILT] = {estimate_paired, geomean_shared, .paired = true, .about_frames = true},
};

const struct method *method_of(const struct plan *plan)
{
    return &methods[plan_origin(plan)];
}

/* The default links of the published studies lie within 1.96 of these of their means over layouts
 * 95 times in 100. That includes the effect of where their files lay in memory. */
static const double usual_layout_sd = 0.0125;
/* For a program that is one small loop, whose place in a cache line decides its speed. */
static const double loop_layout_sd = 0.125;

double method_hot_loop_pct(const struct workload_record *workload, size_t side)
{
    double pct = 0;
    for (size_t i = 0; i < 2 && side < workload->side_count; i++) {
        const struct time_split *split = &workload->sides[i ? side : 0].time;
        pct = fmax(pct, time_share_pct(split, split->in_hottest_lines));
    }
    return pct;
}

/* These count what the program does, and not how fast. */
static bool is_independent_of_layout(const char *metric)
{
    return text_fits("@(instructions|branches|page_faults|max_rss|context_switches)", metric);
}

bool method_has_layout_error(const struct plan *plan, const struct workload_record *workload)
{
    return workload->single_layout && method_of(plan)->about_frames;
}

double method_systematic_sd(const struct plan *plan, const struct workload_record *workload,
                            const char *metric, size_t side)
{
    if (is_independent_of_layout(metric))
        return 0;
    if (method_has_layout_error(plan, workload))
        return hypot(usual_layout_sd,
                     loop_layout_sd * pow(method_hot_loop_pct(workload, side) / 100, 2));
    return notes_find(&workload->warnings, CODE_MEMORY_FIXED) ? usual_layout_sd : 0;
}
