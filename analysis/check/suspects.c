#include "analysis/check/suspects.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/check/lost_frames.h"
#include "analysis/study/method.h"

enum { MOST = 8 };
/* Of the test's whole figure. A function that adds less would only distract. */
static const double least_part = 0.1;
static const double alpha = 0.05;
/* Of the time limit. */
static const double sampling_share = 0.08, most_sampling_s = 10;

bool suspects_want_samples(const struct plan *plan, const struct target_record *target,
                           const struct workload_record *workload)
{
    if (!plan->change || !workload->functions || workload->failure || workload->mismatch)
        return false;
    AUTO(lost_frames) lost = lost_frames_of(target, workload);
    return lost.unseen.count || standing_fails(gate_of(plan, workload).worst);
}

double suspects_sampling_s(const struct plan *plan, size_t workloads)
{
    return fmin(most_sampling_s, sampling_share * plan->change->time_limit_s) * (double)workloads /
           (double)plan->change->workloads;
}

/* A host's speed jumps between sampled runs, so only the functions' shares of a run are taken from
 * them. The pairs say how long each side takes. A function's growth is then the sum over the sides
 * of its share times the side's weight. */
static void find_weights(double *weights, const struct plan *plan,
                         const struct workload_record *workload, enum gate_test test)
{
    double times[CHANGE_SIDES] = {1};
    for (size_t side = 1; side < CHANGE_SIDES; side++) {
        bool has_zeros;
        AUTO(estimate)
        estimate = method_of(plan)->estimate(plan, workload, workload->primary,
                                             (struct quotient){.side = side}, &has_zeros);
        times[side] = exp(estimate.value);
    }
    bool of_time = test == GATE_TIME;
    weights[BASE_OMIT] = of_time ? -0.5 : 1;
    weights[BASE_FP] = of_time ? -0.5 : -times[BASE_FP];
    weights[HEAD_OMIT] = of_time ? 0.5 * times[HEAD_OMIT] : -1;
    weights[HEAD_FP] = times[HEAD_FP] * (of_time ? 0.5 / times[BASE_FP] : 1 / times[HEAD_OMIT]);
}

static struct interval growth_of(const struct changed_functions *all,
                                 const struct changed_function *function, const double *weights)
{
    const struct changed_function *before = function_at_base(all, function);
    AUTO(numbers) growths = {0};
    for (size_t pair = 0; pair < all->samples.count / CHANGE_SIDES; pair++) {
        double growth = 0;
        for (size_t side = 0; side < CHANGE_SIDES; side++)
            growth +=
                100 * weights[side] *
                numbers_at(&(side < HEAD_OMIT ? before : function)->sides[side].samples, pair) /
                fmax(all->samples.items[pair * CHANGE_SIDES + side], 1);
        numbers_add(&growths, growth);
    }
    return share_mean(&growths, alpha);
}

/* Without samples, the function whose size changed most comes first. */
static double rank_of(const struct suspect *suspect)
{
    const struct function_build *sides = suspect->function->sides;
    return isnan(suspect->growth.change_pct)
               ? fabs((double)sides[HEAD_FP].bytes - (double)sides[BASE_FP].bytes)
               : suspect->growth.change_pct;
}

static int by_rank(const void *left, const void *right)
{
    const struct suspect *a = left, *b = right;
    int order = COMPARE(rank_of(b), rank_of(a));
    return order ? order : COMPARE(a->function, b->function);
}

static bool has_grown(const struct suspect *suspect, double whole_pct)
{
    return suspect->growth.low_pct > 0 && suspect->growth.change_pct > least_part * whole_pct;
}

struct suspects suspects_of(const struct plan *plan, const struct workload_record *workload,
                            enum gate_test test)
{
    const struct changed_functions *all = workload->functions;
    struct suspects suspects = {0};
    if (!all)
        return suspects;
    double weights[CHANGE_SIDES], whole_pct = gate_of(plan, workload).intervals[test].change_pct;
    find_weights(weights, plan, workload, test);
    AUTO_FREE struct suspect *each = xcalloc(all->count, sizeof(*each));
    for (size_t i = 0; i < all->count; i++) {
        const struct changed_function *function = &all->items[i];
        each[i] = (struct suspect){function, growth_of(all, function, weights),
                                   function->sides[HEAD_FP].framing &&
                                       changed_function_differs(function) &&
                                       function_at_base(all, function) == function};
        suspects.by_samples |= has_grown(&each[i], whole_pct);
    }
    array_sort(each, all->count, sizeof(*each), by_rank);
    for (size_t i = 0; i < all->count; i++) {
        /* Changed code that has grown is worth naming even if chance could explain that. */
        bool likely = each[i].changed && each[i].growth.change_pct > least_part * whole_pct;
        if (!(suspects.by_samples ? has_grown(&each[i], whole_pct) || likely : each[i].changed))
            continue;
        if (suspects.count < MOST)
            *ARRAY_PUSH(suspects.items, suspects.count) = each[i];
        else
            suspects.more++;
    }
    return suspects;
}

void suspects_release(struct suspects *suspects)
{
    free(suspects->items);
}
