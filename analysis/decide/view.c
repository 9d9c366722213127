#include "analysis/decide/view.h"

#include <stdlib.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/pooled/pooled.h"
#include "analysis/proof/proof.h"
#include "analysis/stats/geomean.h"
#include "analysis/study/codes.h"
#include "analysis/study/processor.h"

/* These caveats may mean a cost that the figure hides, or a side that stops early. What other
 * processors show does not lift them. */
static const char *const against_package[] = {CODE_TOTAL_DIFFERS, CODE_WAITS_DIFFER,
                                              CODE_GAIN_TOO_LARGE, NULL};

struct scope view_processors(const struct target_findings *target, size_t side)
{
    struct scope all = {0};
    for (int failed = 0; failed < 2 && !all.processor_count; failed++)
        for (size_t w = 0; w < target->workload_count; w++) {
            const struct scope *own = &findings_primary(&target->workloads[w], side)->scope;
            for (size_t i = 0; (failed || own->replicates) && i < own->processor_count; i++)
                if (!scope_find(&all, own->processors[i].processor))
                    *ARRAY_PUSH(all.processors, all.processor_count) = own->processors[i];
        }
    return all;
}

static struct processor_figure missing(const char *processor)
{
    return (struct processor_figure){
        .processor = processor, .estimate = NO_ESTIMATE, .interval = NO_INTERVAL};
}

static struct processor_figure figure_on(const struct scope *scope, const char *processor)
{
    const struct processor_figure *own = scope_find(scope, processor);
    return own ? *own : missing(processor);
}

static const char *flaw_of(const struct processor_figure *figure)
{
    return figure->flaws.obstacle ? figure->flaws.obstacle : figure->flaws.caveat;
}

/* Whether the workload has so many sound replicates that it can do without its flawed ones. */
static bool can_spare_flawed(const struct workload_findings *workload, size_t side)
{
    size_t sound = 0, flawed = 0;
    for (size_t i = 0; workload->replicates && i < workload->replicates->count; i++) {
        const struct comparison *own =
            replicate_comparison(&workload->replicates->items[i], side, NULL);
        if (own)
            ++*(flaw_of(own->scope.processors) ? &flawed : &sound);
    }
    return sound && sound >= SOUND_FOR_EACH_FLAWED * flawed;
}

/* Pools @figure again, from the sound replicates on its processor. Returns false if it has none. */
static bool drop_flawed(struct processor_figure *figure, const struct workload_findings *workload,
                        size_t side)
{
    AUTO(pool) pool = {0};
    struct processor_figure sound = {.processor = figure->processor};
    for (size_t i = 0; i < workload->replicates->count; i++) {
        const struct replicate *replicate = &workload->replicates->items[i];
        const struct comparison *own = replicate_comparison(replicate, side, NULL);
        if (!own || flaw_of(own->scope.processors) ||
            !text_equal(replicate->target->processor, figure->processor))
            continue;
        pool_add(&pool, replicate_entry(replicate, &own->figure.estimate));
        processor_figure_tally(&sound, own->scope.processors);
    }
    if (!pool.count)
        return false;
    /* Studies differ no less for having fewer of them. */
    pool.least_study_variance = pow(figure->estimate.lasting, 2) * (double)figure->replicates;
    pools_settle(&pool, 1);
    sound.replicates = pool.count;
    sound.estimate = pool.mean;
    sound.interval = pool.interval;
    *figure = sound;
    return true;
}

static struct processor_figure mean_of_workloads(const struct processor_figure *workloads,
                                                 size_t count)
{
    struct processor_figure mean = {.processor = workloads->processor, .interval = NO_INTERVAL};
    AUTO_FREE struct estimate *parts = xcalloc(count, sizeof(*parts));
    for (size_t i = 0; i < count; i++) {
        parts[i] = workloads[i].estimate;
        mean.replicates = MAX(mean.replicates, workloads[i].replicates);
    }
    mean.estimate = geomean_together(parts, count);
    return mean;
}

static struct viewed viewed_for(const struct target_findings *target)
{
    return (struct viewed){.workloads =
                               xcalloc(target->workload_count, sizeof(struct processor_figure))};
}

/* A workload that no study could measure stands in the way on every processor. */
static void tally_workloads(struct viewed *viewed, const struct target_findings *target,
                            size_t side)
{
    for (size_t i = 0; i < target->workload_count; i++) {
        const struct comparison *primary = findings_primary(&target->workloads[i], side);
        if (!figure_has_interval(&primary->figure))
            viewed->workloads[i] = primary->scope.processors[0];
        processor_figure_tally(&viewed->all, &viewed->workloads[i]);
    }
}

/* A precise study does not show how far another would differ from it, and a few hardly do. So the
 * error of a @figure over that many @workloads is no less than the published studies imply. Time
 * outside rebuilt code dilutes those differences as it does the cost. */
static void allow_for_studies(struct processor_figure *figure, double rebuilt_pct, size_t workloads)
{
    struct estimate *estimate = &figure->estimate;
    if (!estimate->pairs || isnan(estimate->error))
        return;
    double least = PUBLISHED_STUDY_SPREAD * fmin(1, rebuilt_pct / LOW_REBUILT_PCT) /
                   sqrt((double)(figure->replicates * workloads));
    if (least <= estimate->lasting)
        return;
    double error = sqrt(pow(estimate->error, 2) - pow(estimate->lasting, 2) + least * least);
    estimate->df *= pow(error / fmax(estimate->error, least / 10), 4);
    estimate->error = error;
    estimate->lasting = least;
}

static struct viewed view_one(const char *processor, bool for_average,
                              const struct target_findings *target, size_t side)
{
    struct viewed viewed = viewed_for(target);
    viewed.mean = figure_on(&target->means[side].scope, processor);
    for (size_t i = 0; i < target->workload_count; i++) {
        const struct workload_findings *workload = &target->workloads[i];
        struct processor_figure *own = &viewed.workloads[i];
        *own = figure_on(&findings_primary(workload, side)->scope, processor);
        const char *flaw = flaw_of(own);
        if (flaw && for_average && can_spare_flawed(workload, side) &&
            drop_flawed(own, workload, side)) {
            viewed.left_out = processor;
            viewed.left_out_code = flaw;
        }
    }
    tally_workloads(&viewed, target, side);
    if (viewed.mean.estimate.pairs)
        strlist_add(&viewed.processors, processor);
    if (viewed.mean.estimate.pairs && viewed.left_out)
        viewed.mean = mean_of_workloads(viewed.workloads, target->workload_count);
    if (!for_average || target->means[side].scope.replicates < 2)
        return viewed;
    for (struct processor_figure *own = viewed.workloads;
         own < viewed.workloads + target->workload_count; own++)
        allow_for_studies(own, processor_figure_rebuilt_pct(own), 1);
    allow_for_studies(&viewed.mean, processor_figure_rebuilt_pct(&viewed.all),
                      target->workload_count);
    return viewed;
}

/* The weight of @processor, before the weights are made to sum to 1. */
static double weight_of(const struct processor_view *view, const char *processor)
{
    double weight = view->rule != COMBINE_WEIGHTS;
    for (size_t i = 0; view->rule == COMBINE_WEIGHTS && i < view->policy->weight_count; i++)
        if (text_equal(view->policy->weights[i].processor, processor))
            weight += view->policy->weights[i].weight;
    return weight;
}

/* The weighted mean of the figures in @fleet. It holds for just these processors, so how they
 * differ is no error. */
static struct processor_figure fleet_figure(const struct processor_view *view,
                                            const struct scope *fleet)
{
    const struct processor_figure *first = fleet->processors, *end = first + fleet->processor_count;
    double weights = 0, variance = fleet->covariance, uncertainty = 0;
    for (const struct processor_figure *own = first; own < end; own++)
        weights += weight_of(view, own->processor);
    struct processor_figure sum = {0};
    for (const struct processor_figure *own = first; own < end; own++) {
        if (!own->estimate.pairs)
            return missing(own->processor);
        double weight = weight_of(view, own->processor) / weights,
               error = weight * own->estimate.error;
        processor_figure_tally(&sum, own);
        sum.replicates += own->replicates;
        estimate_tally(&sum.estimate, &own->estimate);
        sum.estimate.value += weight * own->estimate.value;
        sum.estimate.lasting = hypot(sum.estimate.lasting, weight * own->estimate.lasting);
        variance += error * error - weight * weight * fleet->covariance;
        uncertainty += pow(error, 4) / own->estimate.df;
    }
    sum.estimate.error = sqrt(variance);
    sum.estimate.df = uncertainty > 0 ? variance * variance / uncertainty : 1;
    return first < end ? sum : missing(NULL);
}

/* The processors of a fleet, each as it is seen by itself. */
struct members {
    struct viewed *items;
    size_t count;
};

static void members_release(struct members *members)
{
    for (size_t i = 0; i < members->count; i++)
        viewed_release(&members->items[i]);
    free(members->items);
}

/* Combines the figures for workload number @index, or for the mean if that is SIZE_MAX. An average
 * goes by the processors that have such a figure, and weights need them all. */
static struct processor_figure combine_members(const struct processor_view *view,
                                               const struct members *members, size_t index,
                                               double covariance)
{
    AUTO(scope) fleet = {.covariance = covariance};
    for (const struct viewed *own = members->items; own < members->items + members->count; own++) {
        const struct processor_figure *figure =
            index == SIZE_MAX ? &own->mean : &own->workloads[index];
        if (figure->estimate.pairs || view->rule == COMBINE_WEIGHTS)
            *ARRAY_PUSH(fleet.processors, fleet.processor_count) = *figure;
    }
    return fleet_figure(view, &fleet);
}

static struct viewed view_members(const struct processor_view *view, const struct members *members,
                                  const struct target_findings *target, size_t side)
{
    struct viewed viewed = viewed_for(target);
    viewed.mean = combine_members(view, members, SIZE_MAX, target->means[side].scope.covariance);
    for (size_t i = 0; i < target->workload_count; i++)
        viewed.workloads[i] = combine_members(
            view, members, i, findings_primary(&target->workloads[i], side)->scope.covariance);
    tally_workloads(&viewed, target, side);
    for (const struct viewed *own = members->items; own < members->items + members->count; own++) {
        strlist_extend(&viewed.processors, &own->processors);
        if (own->left_out || !own->processors.count) {
            viewed.left_out = own->mean.processor;
            viewed.left_out_code = own->left_out ? own->left_out_code : CODE_PARTLY_MEASURED;
        }
    }
    return viewed;
}

static struct viewed view_weights(const struct processor_view *view,
                                  const struct target_findings *target, size_t side)
{
    AUTO(members) members = {0};
    for (size_t i = 0; i < view->policy->weight_count; i++) {
        const char *processor = view->policy->weights[i].processor;
        if (processor_has_arch(processor, view->arch))
            *ARRAY_PUSH(members.items, members.count) = view_one(processor, false, target, side);
    }
    return view_members(view, &members, target, side);
}

/* Whether the other processors can speak for a package that is flawed on this @one. */
static bool can_spare(const struct viewed *one, const struct target_findings *target, size_t side)
{
    for (size_t i = 0; i < target->workload_count; i++)
        if (flaw_of(&one->workloads[i]) &&
            (text_index(one->workloads[i].flaws.caveat, against_package) >= 0 ||
             !can_spare_flawed(&target->workloads[i], side)))
            return false;
    return true;
}

static struct viewed view_average(const struct processor_view *view,
                                  const struct target_findings *target, size_t side)
{
    AUTO(scope) all = view_processors(target, side);
    AUTO(members) members = {0};
    AUTO(members) spared = {0};
    size_t complete = 0;
    for (size_t i = 0; i < all.processor_count; i++) {
        struct viewed one = view_one(all.processors[i].processor, true, target, side);
        struct members *list =
            flaw_of(&one.all) && can_spare(&one, target, side) ? &spared : &members;
        *ARRAY_PUSH(list->items, list->count) = one;
        complete += list == &members && one.processors.count;
    }
    /* Without a sound processor that has all workloads, the flawed ones must say why. */
    while (!complete && spared.count)
        *ARRAY_PUSH(members.items, members.count) = spared.items[--spared.count];
    struct viewed viewed = view_members(view, &members, target, side);
    if (spared.count) {
        viewed.left_out = spared.items->mean.processor;
        viewed.left_out_code = flaw_of(&spared.items->all);
    }
    return viewed;
}

static struct processor_figure pooled_figure(const struct figure *figure, const struct scope *scope)
{
    struct processor_figure mean = {.replicates = scope->replicates, .estimate = figure->estimate};
    for (size_t i = 0; i < scope->processor_count; i++)
        processor_figure_tally(&mean, &scope->processors[i]);
    return mean;
}

static struct viewed view_mean(const struct target_findings *target, size_t side)
{
    const struct mean *mean = &target->means[side];
    struct viewed viewed = viewed_for(target);
    viewed.mean = pooled_figure(&mean->figure, &mean->scope);
    for (size_t i = 0; i < target->workload_count; i++) {
        const struct comparison *primary = findings_primary(&target->workloads[i], side);
        viewed.workloads[i] = pooled_figure(&primary->figure, &primary->scope);
    }
    tally_workloads(&viewed, target, side);
    for (size_t i = 0; i < mean->scope.processor_count; i++)
        strlist_add(&viewed.processors, mean->scope.processors[i].processor);
    return viewed;
}

struct viewed view_package(const struct processor_view *view, const struct target_findings *target,
                           size_t side)
{
    if (view->processor)
        return view_one(view->processor, view->rule == COMBINE_AVERAGE, target, side);
    return view->rule == COMBINE_AVERAGE   ? view_average(view, target, side)
           : view->rule == COMBINE_WEIGHTS ? view_weights(view, target, side)
                                           : view_mean(target, side);
}

const char *view_noisiest(const struct processor_view *view, const struct viewed *viewed,
                          const struct scope *scope)
{
    const char *noisiest = NULL;
    double most = 0, sum = 0;
    for (size_t i = 0; i < scope->processor_count; i++) {
        const struct processor_figure *own = &scope->processors[i];
        if (!strlist_has(&viewed->processors, own->processor))
            continue;
        double variance = pow(weight_of(view, own->processor) * own->estimate.error, 2);
        sum += variance;
        noisiest = variance > most ? own->processor : noisiest;
        most = fmax(most, variance);
    }
    return most > 2 * (sum - most) ? noisiest : NULL;
}

void viewed_release(struct viewed *viewed)
{
    free(viewed->workloads);
    strlist_release(&viewed->processors);
}
