#include "analysis/findings/findings.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/stats/geomean.h"
#include "analysis/stats/stopping.h"
#include "analysis/study/factorial.h"
#include "analysis/study/pairing.h"

static const struct figure no_figure = {.interval = {NAN, NAN, NAN}, .more_pairs = NAN};

/* The estimates that go into one mean. */
struct parts {
    struct estimate *items;
    size_t count;
    size_t left_out;
    bool unproven;
    bool single_layout;
};

static void parts_release(struct parts *parts)
{
    for (size_t i = 0; i < parts->count; i++)
        estimate_release(&parts->items[i]);
    free(parts->items);
}

static struct figure figure_of(const struct estimate *estimate, double margin_pct)
{
    struct figure figure = {
        estimate->pairs, estimate->units, estimate_interval(estimate), VERDICT_INCONCLUSIVE, NAN,
        *estimate};
    figure.estimate.influences = NULL;
    figure.verdict = verdict_of(&figure.interval, margin_pct);
    if (figure.verdict == VERDICT_INCONCLUSIVE && estimate->pairs)
        figure.more_pairs = verdict_more_pairs(estimate, margin_pct);
    return figure;
}

static struct comparison *add_comparison(struct findings *findings,
                                         const struct target_record *target,
                                         const struct workload_record *workload, size_t side,
                                         const char *metric)
{
    struct comparison *comparison = ARRAY_PUSH(findings->comparisons, findings->comparison_count);
    *comparison = (struct comparison){.target = target,
                                      .workload = workload,
                                      .side = side,
                                      .metric = metric,
                                      .figure = no_figure,
                                      .baseline_median = NAN,
                                      .variant_median = NAN,
                                      .default_link = no_figure,
                                      .spread = {NAN, NAN}};
    return comparison;
}

/* Each side's runs give a trimmed mean of their own, and the errors add (Yuen, Welch). */
static struct estimate estimate_unpaired(const struct comparison *comparison, bool *has_zeros)
{
    struct estimate sides[2];
    for (size_t i = 0; i < 2; i++) {
        AUTO(pairing)
        runs = pairing_of_side(&comparison->workload->series, comparison->metric,
                               i ? comparison->side : 0);
        *has_zeros |= runs.has_zeros;
        sides[i] = estimate_pairs(runs.pairs, runs.count);
        estimate_release(&sides[i]);
    }
    struct estimate both = geomean_independent(sides, 2);
    size_t runs = MIN(sides[0].pairs, sides[1].pairs);
    return (struct estimate){.pairs = runs,
                             .units = runs,
                             .value = sides[1].value - sides[0].value,
                             .error = 2 * both.error,
                             .df = both.df};
}

static struct estimate estimate_paired(const struct plan *plan,
                                       const struct workload_record *workload, const char *metric,
                                       struct quotient of, bool *has_zeros)
{
    AUTO(pairing) pairing = pairing_of(workload, metric, of, !workload->single_layout);
    struct estimate estimate = estimate_pairs(pairing.pairs, pairing.count);
    if (plan->precision_pct > 0)
        stopping_compensate(&estimate);
    estimate.others = design_comparisons(plan) - 1;
    *has_zeros = pairing.has_zeros;
    return estimate;
}

static struct estimate fill_figure(struct comparison *comparison, const struct findings *findings)
{
    const struct series *series = &comparison->workload->series;
    bool drawn = !comparison->workload->single_layout;
    struct estimate estimate =
        comparison->workload->unpaired
            ? estimate_unpaired(comparison, &comparison->has_zeros)
            : estimate_paired(&findings->study->plan, comparison->workload, comparison->metric,
                              (struct quotient){.side = comparison->side}, &comparison->has_zeros);
    comparison->figure = figure_of(&estimate, findings->margin_pct);
    comparison->baseline_median = pairing_median(series, comparison->metric, 0, drawn);
    comparison->variant_median =
        pairing_median(series, comparison->metric, comparison->side, drawn);
    return estimate;
}

static void fill_layout_figures(struct comparison *comparison, double margin_pct)
{
    AUTO(pairing)
    fixed = pairing_of(comparison->workload, comparison->metric,
                       (struct quotient){.side = comparison->side}, false);
    AUTO(pairing)
    all = pairing_by_layout(comparison->workload, comparison->metric, comparison->side);
    AUTO(estimate) estimate = estimate_pairs(fixed.pairs, fixed.count);
    comparison->default_link = figure_of(&estimate, margin_pct);
    comparison->spread = spread_split(all.pairs, all.count, fixed.count);
}

static void add_workload(struct findings *findings, struct parts *parts,
                         const struct target_record *target, const struct workload_record *workload,
                         size_t side)
{
    const char *metric = workload->primary ? workload->primary : "cpu_time";
    struct comparison *primary = add_comparison(findings, target, workload, side, metric);
    primary->primary = true;
    if (workload_is_left_out(workload, target)) {
        primary->figure.verdict = VERDICT_INVALID;
        parts->left_out++;
        return;
    }
    struct estimate estimate = fill_figure(primary, findings);
    if (!workload->unpaired)
        fill_layout_figures(primary, findings->margin_pct);
    if (estimate.pairs) {
        *ARRAY_PUSH(parts->items, parts->count) = estimate;
        parts->unproven |= workload->proof != PROOF_PROVEN;
        parts->single_layout |= workload->single_layout != NULL;
    } else {
        parts->left_out++;
    }
    for (size_t i = 0; i < workload->series.column_count; i++) {
        const char *other = workload->series.columns[i].metric;
        if (text_equal(other, metric))
            continue;
        estimate = fill_figure(add_comparison(findings, target, workload, side, other), findings);
        estimate_release(&estimate);
    }
}

static void add_mean(struct findings *findings, const struct target_record *target, size_t side,
                     const struct parts *parts, const struct estimate *estimate)
{
    *ARRAY_PUSH(findings->means, findings->mean_count) =
        (struct mean){.target = target,
                      .side = side,
                      .parts = parts->count,
                      .left_out = parts->left_out,
                      .proven = !parts->unproven,
                      .single_layout = parts->single_layout,
                      .figure = figure_of(estimate, findings->margin_pct)};
}

static void add_target(struct findings *findings, struct parts *suite,
                       const struct target_record *target, size_t side)
{
    AUTO(parts) parts = {0};
    for (size_t w = 0; w < target->workload_count; w++)
        add_workload(findings, &parts, target, &target->workloads[w], side);
    suite->left_out += parts.left_out;
    if (!parts.count)
        return;
    bool unpaired = false;
    for (size_t w = 0; w < target->workload_count; w++)
        unpaired |= target->workloads[w].unpaired;
    struct estimate mean =
        (unpaired ? geomean_independent : geomean_shared)(parts.items, parts.count);
    add_mean(findings, target, side, &parts, &mean);
    *ARRAY_PUSH(suite->items, suite->count) = mean;
    suite->unproven |= parts.unproven;
    suite->single_layout |= parts.single_layout;
}

static void add_crossings(struct findings *findings, const struct target_record *target,
                          struct square square)
{
    const struct quotient quotients[CROSSED_KINDS] = {
        {square.other, 0, 0},
        {square.other_plus, square.baseline_plus, 0},
        {square.other_plus, square.baseline_plus, square.other},
        {square.other_plus, 0, 0}};
    struct parts parts[CROSSED_KINDS] = {0};
    for (size_t w = 0; w < target->workload_count; w++) {
        const struct workload_record *workload = &target->workloads[w];
        if (workload_is_left_out(workload, target) || !workload->primary || !workload->series.count)
            continue;
        struct crossing *crossing = ARRAY_PUSH(findings->crossings, findings->crossing_count);
        *crossing = (struct crossing){.target = target, .workload = workload};
        for (size_t kind = 0; kind < CROSSED_KINDS; kind++) {
            bool has_zeros;
            struct estimate estimate = estimate_paired(
                &findings->study->plan, workload, workload->primary, quotients[kind], &has_zeros);
            crossing->figures[kind] = figure_of(&estimate, findings->margin_pct);
            *ARRAY_PUSH(parts[kind].items, parts[kind].count) = estimate;
        }
    }
    struct crossing whole = {.target = target};
    for (size_t kind = 0; kind < CROSSED_KINDS; kind++) {
        struct estimate mean = geomean_shared(parts[kind].items, parts[kind].count);
        whole.figures[kind] = figure_of(&mean, findings->margin_pct);
        parts_release(&parts[kind]);
    }
    if (parts[0].count > 1)
        *ARRAY_PUSH(findings->crossings, findings->crossing_count) = whole;
}

void findings_compute(struct findings *findings, const struct study *study, double margin_pct)
{
    *findings = (struct findings){.study = study, .margin_pct = margin_pct};
    struct square square = design_square(&study->plan);
    for (size_t t = 0; square.other && t < study->target_count; t++)
        add_crossings(findings, &study->targets[t], square);
    for (size_t side = 1; side < study->plan.variants.count; side++) {
        AUTO(parts) suite = {0};
        for (size_t t = 0; t < study->target_count; t++)
            add_target(findings, &suite, &study->targets[t], side);
        struct estimate mean = geomean_independent(suite.items, suite.count);
        if (suite.count)
            add_mean(findings, NULL, side, &suite, &mean);
    }
}

/* Comparisons and means stand by side, and then by target, with the suite's mean last. */
static int order_of(size_t side, const struct target_record *target, const struct mean *key)
{
    if (side != key->side)
        return side < key->side ? -1 : 1;
    return !target ? 1 : (target > key->target) - (target < key->target);
}

static int among_comparisons(const void *key, const void *item)
{
    const struct comparison *comparison = item;
    return -order_of(comparison->side, comparison->target, key);
}

static int among_means(const void *key, const void *item)
{
    const struct mean *mean = item;
    return -order_of(mean->side, mean->target, key);
}

struct span findings_span(const struct findings *findings, size_t target, size_t side)
{
    struct mean key = {.target = &findings->study->targets[target], .side = side};
    const struct comparison *all = findings->comparisons;
    struct span span = {0};
    if (all)
        span.first = span.end =
            bsearch(&key, all, findings->comparison_count, sizeof(*all), among_comparisons);
    while (span.first && span.first > all && !among_comparisons(&key, span.first - 1))
        span.first--;
    while (span.end && span.end < all + findings->comparison_count &&
           !among_comparisons(&key, span.end))
        span.end++;
    if (findings->means)
        span.mean = bsearch(&key, findings->means, findings->mean_count, sizeof(key), among_means);
    return span;
}

const struct mean *findings_overall(const struct findings *findings, size_t side)
{
    for (size_t i = 0; i < findings->mean_count; i++)
        if (!findings->means[i].target && findings->means[i].side == side)
            return &findings->means[i];
    return NULL;
}

void findings_release(struct findings *findings)
{
    free(findings->comparisons);
    free(findings->means);
    free(findings->crossings);
    *findings = (struct findings){0};
}
