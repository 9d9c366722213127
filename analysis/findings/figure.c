#include "analysis/findings/figure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/stats/numeric.h"
#include "analysis/stats/sequential.h"

const char *const verdict_names[] = {"inconclusive", "negligible", "slower", "faster", "invalid"};

enum verdict verdict_of(const struct interval *interval, double margin_pct)
{
    if (interval->low_pct >= -margin_pct && interval->high_pct <= margin_pct)
        return VERDICT_NEGLIGIBLE;
    if (interval->low_pct > 0)
        return VERDICT_SLOWER;
    return interval->high_pct < 0 ? VERDICT_FASTER : VERDICT_INCONCLUSIVE;
}

double verdict_more_pairs(const struct estimate *estimate, double margin_pct)
{
    double pairs = (double)estimate->pairs;
    if (isnan(estimate->error))
        return fmax(MIN_UNITS_TO_STOP - pairs, 2);
    /* It settles by clearing zero or by fitting the margin, whichever leaves more room. */
    double size = fabs(estimate->value);
    double room = fmax(size, log1p(margin_pct / 100) - size);
    double more = 2, alpha = estimate_alpha(estimate), z = -numeric_normal_quantile(alpha / 2);
    while (more < 1e9) {
        double growth = 1 + more / pairs;
        /* Student's t is slow to find, and never below z. */
        if (z * estimate->error / sqrt(growth) < room &&
            numeric_t(estimate->df * growth, alpha) * estimate->error / sqrt(growth) < room)
            break;
        more = ceil(more * 1.1);
    }
    return more;
}

struct figure figure_of(const struct estimate *estimate, double margin_pct)
{
    struct figure figure = {
        estimate->pairs, estimate->units, estimate_interval(estimate), VERDICT_INCONCLUSIVE, NAN,
        *estimate};
    figure.estimate.influences = NULL;
    figure.verdict = verdict_of(&figure.interval, margin_pct);
    if (figure.verdict == VERDICT_INCONCLUSIVE && estimate->pairs && !estimate->pooled &&
        !(estimate->systematic_sd > 0) && !estimate_is_stuck(estimate))
        figure.more_pairs = verdict_more_pairs(estimate, margin_pct);
    return figure;
}

void figure_withhold(struct figure *figure, verdict_set withheld)
{
    if (withheld & VERDICT_BIT(figure->verdict))
        figure->verdict = VERDICT_INCONCLUSIVE;
    figure->more_pairs = withheld ? NAN : figure->more_pairs;
}

struct scope scope_of_study(const struct figure *figure, const char *processor)
{
    struct scope scope = {.replicates = figure->pairs > 0, .prediction = NO_INTERVAL};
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
    if (!sum->flaws.caveat)
        sum->flaws.caveat = more->flaws.caveat;
    sum->doublings = MAX(sum->doublings, more->doublings);
    sum->pairs_s += more->pairs_s;
    sum->rebuilt_sum_pct += more->rebuilt_sum_pct;
    sum->rebuilt_count += more->rebuilt_count;
}

double processor_figure_rebuilt_pct(const struct processor_figure *figure)
{
    return figure->rebuilt_count ? figure->rebuilt_sum_pct / (double)figure->rebuilt_count : NAN;
}

void scope_release(struct scope *scope)
{
    free(scope->processors);
    *scope = (struct scope){.prediction = NO_INTERVAL};
}
