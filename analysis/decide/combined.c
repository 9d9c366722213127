#include "analysis/decide/combined.h"

#include "analysis/base/text.h"
#include "analysis/study/processor.h"

static struct processor_figure missing(const char *processor)
{
    return (struct processor_figure){
        .processor = processor, .estimate = NO_ESTIMATE, .interval = NO_INTERVAL};
}

double combined_weight(const struct processor_view *view, const char *processor)
{
    double own = 0, all = 0;
    for (size_t i = 0; i < view->policy->weight_count; i++) {
        const struct weight *entry = &view->policy->weights[i];
        all += processor_has_arch(entry->processor, view->arch) ? entry->weight : 0;
        own += text_equal(entry->processor, processor) ? entry->weight : 0;
    }
    return own > 0 ? own / all : 0;
}

/* A fleet is just these processors, so how they differ is no error. */
static struct processor_figure fleet_figure(const struct processor_view *view,
                                            const struct scope *scope)
{
    struct processor_figure fleet = {0};
    double variance = scope->covariance, uncertainty = 0;
    for (size_t i = 0; i < view->policy->weight_count; i++) {
        const char *processor = view->policy->weights[i].processor;
        if (!processor_has_arch(processor, view->arch))
            continue;
        const struct processor_figure *own = scope_find(scope, processor);
        if (!own)
            return missing(processor);
        double weight = combined_weight(view, processor), error = weight * own->estimate.error;
        processor_figure_tally(&fleet, own);
        fleet.replicates += own->replicates;
        estimate_tally(&fleet.estimate, &own->estimate);
        fleet.estimate.value += weight * own->estimate.value;
        fleet.estimate.lasting = hypot(fleet.estimate.lasting, weight * own->estimate.lasting);
        variance += error * error - weight * weight * scope->covariance;
        uncertainty += pow(error, 4) / own->estimate.df;
    }
    fleet.estimate.error = sqrt(variance);
    fleet.estimate.df = uncertainty > 0 ? variance * variance / uncertainty : 1;
    return fleet;
}

struct processor_figure combined_figure(const struct processor_view *view,
                                        const struct figure *figure, const struct scope *scope)
{
    if (view->processor) {
        const struct processor_figure *own = scope_find(scope, view->processor);
        return own ? *own : missing(view->processor);
    }
    if (view->rule == COMBINE_WEIGHTS)
        return fleet_figure(view, scope);
    struct processor_figure mean = {.replicates = scope->replicates, .estimate = figure->estimate};
    for (size_t i = 0; i < scope->processor_count; i++)
        processor_figure_tally(&mean, &scope->processors[i]);
    return mean;
}
