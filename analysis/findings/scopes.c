#include "analysis/findings/scopes.h"

#include "analysis/base/text.h"
#include "analysis/stats/numeric.h"
#include "analysis/study/codes.h"

/* @cause may be NULL. */
static struct flaws blocked(const char *obstacle, const struct note *cause)
{
    return (struct flaws){.obstacle = obstacle, .cause = cause ? cause->code : obstacle};
}

static struct flaws obstacle_of(const struct workload_findings *workload)
{
    const struct workload_record *record = workload->record;
    if (workload->failed)
        return blocked(CODE_FAILED, record->failure ? record->failure : workload->target->failure);
    if (workload->proof.status == PROOF_INVALID)
        return blocked(CODE_INVALID, workload->proof.reason);
    if (record->state != WORKLOAD_DONE)
        return blocked(CODE_UNFINISHED, NULL);
    if (workload->proof.status != PROOF_PROVEN)
        return blocked(CODE_UNPROVEN, workload->proof.reason);
    return record->single_layout ? blocked(CODE_SINGLE_LAYOUT, NULL) : (struct flaws){0};
}

static void scope_workload(struct workload_findings *workload, size_t side, const char *processor)
{
    const struct series *series = &workload->record->series;
    struct side_findings *own = &workload->sides[side];
    for (size_t i = 0; i < own->metric_count; i++)
        own->metrics[i].scope = scope_of_study(&own->metrics[i].figure, processor);
    struct processor_figure *primary = own->metrics[0].scope.processors;
    primary->flaws = obstacle_of(workload);
    /* A cost that is not believed is no reason to opt out either. */
    if (!primary->flaws.obstacle && (own->withheld & VERDICT_BIT(VERDICT_SLOWER)))
        primary->flaws = blocked(own->doubts.items[0].code, NULL);
    primary->flaws.doubt = own->doubts.count ? own->doubts.items[0].code : NULL;
    primary->doublings = workload->record->doublings;
    if (series->count)
        primary->pairs_s =
            (double)series_count(series, true) * series->spent_s / (double)series->count;
}

void scopes_take_as_sample(struct mean *mean, const double *values, size_t count)
{
    const struct figure *figure = &mean->figure;
    mean->as_sample = NO_INTERVAL;
    if (count < 2 || isnan(figure->interval.low_pct))
        return;
    double own = log1p(figure->interval.high_pct / 100) - figure->estimate.value,
           drawn = numeric_t((double)count - 1, estimate_alpha(&figure->estimate)) *
                   sqrt(numeric_variance(values, count) / (double)count);
    /* The packages' scatter holds their own errors, but not what the processors have in common. */
    mean->as_sample = interval_around(
        figure->estimate.value, figure->estimate.pooled ? hypot(own, drawn) : fmax(own, drawn));
}

static void scope_side(struct findings *findings, size_t side)
{
    AUTO(numbers) values = {0};
    const char *processor = NULL;
    for (size_t t = 0; t < findings->target_count; t++) {
        struct target_findings *target = &findings->targets[t];
        struct mean *mean = &target->means[side];
        for (size_t w = 0; w < target->workload_count; w++)
            scope_workload(&target->workloads[w], side, target->processor);
        if (!mean->parts)
            continue;
        mean->scope = scope_of_study(&mean->figure, target->processor);
        /* A merged study may mix them. */
        processor =
            !values.count || text_equal(processor, target->processor) ? target->processor : NULL;
        numbers_add(&values, mean->figure.estimate.value);
    }
    struct mean *overall = &findings->overalls[0].means[side];
    overall->scope = scope_of_study(&overall->figure, processor);
    scopes_take_as_sample(overall, values.items, values.count);
}

void scopes_find(struct findings *findings)
{
    for (size_t side = 1; side < findings->side_count; side++)
        scope_side(findings, side);
}
