#include "analysis/findings/figure.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct figure figure_of(const struct estimate *estimate, double margin_pct)
{
    struct figure figure = {
        estimate->pairs, estimate->units, estimate_interval(estimate), VERDICT_INCONCLUSIVE, NAN,
        *estimate};
    figure.estimate.influences = NULL;
    figure.verdict = verdict_of(&figure.interval, margin_pct);
    if (figure.verdict == VERDICT_INCONCLUSIVE && estimate->pairs && !estimate->pooled &&
        !(estimate->luck > 0) && !estimate_is_stuck(estimate))
        figure.more_pairs = verdict_more_pairs(estimate, margin_pct);
    return figure;
}

struct scope scope_of_study(const struct figure *figure, const char *processor)
{
    struct scope scope = {.replicates = figure->pairs > 0, .elsewhere = NO_INTERVAL};
    if (!processor)
        return scope;
    scope.processors = xcalloc(++scope.processor_count, sizeof(*scope.processors));
    *scope.processors = (struct processor_figure){.processor = processor,
                                                  .replicates = scope.replicates,
                                                  .estimate = figure->estimate,
                                                  .interval = figure->interval};
    return scope;
}

struct scope scope_copy(const struct scope *scope)
{
    struct scope copy = *scope;
    copy.processors = xcalloc(scope->processor_count, sizeof(*copy.processors));
    for (size_t i = 0; i < scope->processor_count; i++)
        copy.processors[i] = scope->processors[i];
    return copy;
}

struct processor_figure *scope_find(const struct scope *scope, const char *processor)
{
    for (size_t i = 0; i < scope->processor_count; i++)
        if (strcmp(scope->processors[i].processor, processor) == 0)
            return &scope->processors[i];
    return NULL;
}

void processor_figure_tally(struct processor_figure *sum, const struct processor_figure *more)
{
    if (!sum->flaws.obstacle) {
        sum->flaws.obstacle = more->flaws.obstacle;
        sum->flaws.cause = more->flaws.cause;
    }
    if (!sum->flaws.doubt)
        sum->flaws.doubt = more->flaws.doubt;
    sum->doublings = MAX(sum->doublings, more->doublings);
    sum->pairs_s += more->pairs_s;
}

void scope_release(struct scope *scope)
{
    free(scope->processors);
    *scope = (struct scope){.elsewhere = NO_INTERVAL};
}
