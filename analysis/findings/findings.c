#include "analysis/findings/findings.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/base/text.h"
#include "analysis/findings/annotate.h"
#include "analysis/findings/caveats.h"
#include "analysis/findings/dilution.h"
#include "analysis/proof/proof.h"
#include "analysis/stats/geomean.h"
#include "analysis/stats/numeric.h"
#include "analysis/study/codes.h"
#include "analysis/study/command_line.h"
#include "analysis/study/method.h"
#include "analysis/study/processor.h"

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

static void set_workload_scopes(struct workload_findings *workload, size_t side,
                                const char *processor)
{
    const struct series *series = &workload->record->series;
    struct side_findings *own = &workload->sides[side];
    for (size_t i = 0; i < own->metric_count; i++)
        own->metrics[i].scope = scope_of_study(&own->metrics[i].figure, processor);
    struct processor_figure *primary = own->metrics[0].scope.processors;
    primary->flaws = obstacle_of(workload);
    /* A cost that is not believed is no reason to opt out either. */
    if (!primary->flaws.obstacle && (own->withheld & VERDICT_BIT(VERDICT_SLOWER)))
        primary->flaws = blocked(own->caveats.items[0].code, NULL);
    /* A decision allows for dilution by a scale. */
    for (size_t i = own->caveats.count; i-- > 0;)
        if (!note_is(&own->caveats.items[i], CODE_LITTLE_REBUILT))
            primary->flaws.caveat = own->caveats.items[i].code;
    double rebuilt_pct = dilution_rebuilt_pct(workload->record, workload->rebuilt_pct);
    if (!isnan(rebuilt_pct)) {
        primary->rebuilt_count = 1;
        primary->rebuilt_sum_pct = rebuilt_pct;
    }
    primary->doublings = workload->record->doublings;
    if (series->count)
        primary->pairs_s =
            (double)series_count(series, true) * series->spent_s / (double)series->count;
}

void mean_take_as_sample(struct mean *mean, const double *values, size_t count)
{
    const struct figure *figure = &mean->figure;
    mean->as_sample = NO_INTERVAL;
    if (count < 2 || !figure_has_interval(figure))
        return;
    double own = log1p(figure->interval.high_pct / 100) - figure->estimate.value,
           drawn = numeric_t((double)count - 1, estimate_alpha(&figure->estimate)) *
                   sqrt(numeric_variance(values, count) / (double)count);
    /* The packages' scatter holds their own errors, but not what the processors have in common. */
    mean->as_sample = interval_around(
        figure->estimate.value, figure->estimate.pooled ? hypot(own, drawn) : fmax(own, drawn));
}

/* The estimates that go into one mean. */
struct mean_parts {
    struct estimate *items;
    size_t count;
};

static void mean_parts_release(struct mean_parts *parts)
{
    for (size_t i = 0; i < parts->count; i++)
        estimate_release(&parts->items[i]);
    free(parts->items);
}

static struct estimate add_metric(struct workload_findings *workload, size_t side,
                                  const char *metric, const struct findings *findings)
{
    const struct plan *plan = &findings->study->plan;
    const struct series *series = &workload->record->series;
    struct side_findings *own = &workload->sides[side];
    bool drawn = !workload->record->single_layout, has_zeros;
    struct estimate estimate = method_of(plan)->estimate(
        plan, workload->record, metric, (struct quotient){.side = side}, &has_zeros);
    estimate.systematic_sd = method_systematic_sd(plan, workload->record, metric, side);
    struct comparison *comparison = ARRAY_PUSH(own->metrics, own->metric_count);
    *comparison =
        (struct comparison){.metric = metric,
                            .figure = figure_of(&estimate, findings->margin_pct),
                            .baseline_median = pairing_median(series, metric, 0, drawn),
                            .variant_median = pairing_median(series, metric, side, drawn)};
    if (isnan(comparison->figure.interval.change_pct))
        comparison->reason = NOTE(has_zeros ? CODE_HAS_ZEROS : CODE_NOT_MEASURED);
    return estimate;
}

static struct note *why_left_out(const struct workload_findings *workload)
{
    const struct note *failure =
        workload->record->failure ? workload->record->failure : workload->target->failure;
    if (workload->failed && failure)
        return note_copy(failure);
    if (workload->proof.status == PROOF_INVALID && workload->proof.reason)
        return note_copy(workload->proof.reason);
    return NOTE(CODE_NOT_MEASURED);
}

static void add_layout_figures(struct workload_findings *workload, size_t side, double margin_pct)
{
    struct side_findings *own = &workload->sides[side];
    const char *metric = own->metrics[0].metric;
    AUTO(pairing)
    fixed = pairing_of(workload->record, metric, (struct quotient){.side = side}, false);
    AUTO(estimate) estimate = estimate_pairs(fixed.pairs, fixed.count);
    own->default_link = figure_of(&estimate, margin_pct);
    AUTO(pairing) all = pairing_by_layout(workload->record, metric, side);
    own->spread = spread_split(all.pairs, all.count, own->default_link.pairs);
}

static struct figure unadjusted_figure(const struct workload_record *record, const char *metric,
                                       size_t side, const struct findings *findings)
{
    struct plan plain = findings->study->plan;
    plain.adjusts = false;
    bool has_zeros;
    AUTO(estimate)
    estimate = method_of(&plain)->estimate(&plain, record, metric, (struct quotient){.side = side},
                                           &has_zeros);
    estimate.systematic_sd = method_systematic_sd(&plain, record, metric, side);
    return figure_of(&estimate, findings->margin_pct);
}

static double framed_pct(const struct workload_record *record, size_t side)
{
    if (!record->side_count)
        return NAN;
    struct census census = side_record_total(&record->sides[side], NULL);
    return 100 * (double)census.framed / (double)census_functions(&census);
}

/* Returns the estimate of the primary metric, which has no pairs if there is none. */
static struct estimate compare_side(struct workload_findings *workload, size_t side,
                                    const struct findings *findings)
{
    const struct workload_record *record = workload->record;
    const char *metric = record->primary ? record->primary : "cpu_time";
    struct side_findings *own = &workload->sides[side];
    *own = (struct side_findings){.default_link = NO_FIGURE,
                                  .unadjusted = NO_FIGURE,
                                  .spread = {NAN, NAN},
                                  .total_pct = NAN,
                                  .framed_pct = framed_pct(record, side)};
    if (workload->left_out) {
        *ARRAY_PUSH(own->metrics, own->metric_count) =
            (struct comparison){.metric = metric,
                                .figure = NO_FIGURE,
                                .reason = why_left_out(workload),
                                .baseline_median = NAN,
                                .variant_median = NAN};
        own->metrics[0].figure.verdict = VERDICT_INVALID;
        return (struct estimate){0};
    }
    struct estimate primary = add_metric(workload, side, metric, findings);
    own->unadjusted = own->metrics[0].figure;
    if (findings->study->plan.adjusts && !record->single_layout)
        own->unadjusted = unadjusted_figure(record, metric, side, findings);
    if (method_of(&findings->study->plan)->paired)
        add_layout_figures(workload, side, findings->margin_pct);
    for (size_t i = 0; i < record->series.column_count; i++) {
        const char *other = record->series.columns[i].metric;
        if (text_equal(other, metric))
            continue;
        struct estimate estimate = add_metric(workload, side, other, findings);
        estimate_release(&estimate);
        /* If the workload runs for a fixed time, no count says what the work costs. */
        if (record->clock && !workload_reported(record, other)) {
            struct comparison *last = &own->metrics[own->metric_count - 1];
            last->figure = NO_FIGURE;
            note_replace(&last->reason,
                         note_because(NOTE(CODE_ONLY_RATE_COUNTS), note_copy(record->clock)));
        }
    }
    return primary;
}

void mean_count_workload(struct mean *mean, const struct workload_findings *workload, size_t side)
{
    mean->parts++;
    mean->proven &= workload->proof.status == PROOF_PROVEN;
    mean->withheld |= workload->sides[side].withheld;
    mean->single_layout |= workload->record->single_layout != NULL;
}

void mean_count_target(struct mean *overall, const struct mean *target)
{
    overall->left_out += target->left_out;
    if (!target->parts)
        return;
    overall->parts++;
    overall->proven &= target->proven;
    overall->withheld |= target->withheld;
    overall->single_layout |= target->single_layout;
}

static struct figure figure_withholding(const struct estimate *estimate, verdict_set withheld,
                                        const struct findings *findings)
{
    struct figure figure = figure_of(estimate, findings->margin_pct);
    figure_withhold(&figure, withheld);
    return figure;
}

/* Takes over the @estimates of its workloads. */
static struct mean mean_of_target(struct target_findings *target, size_t side,
                                  const struct estimate *estimates, const struct findings *findings)
{
    AUTO(mean_parts) parts = {0};
    struct mean mean = {.proven = true};
    for (size_t w = 0; w < target->workload_count; w++) {
        set_workload_scopes(&target->workloads[w], side, target->processor);
        mean.left_out += !estimates[w].pairs;
        if (!estimates[w].pairs)
            continue;
        *ARRAY_PUSH(parts.items, parts.count) = estimates[w];
        mean_count_workload(&mean, &target->workloads[w], side);
    }
    if (!parts.count)
        return mean;
    struct estimate combined = method_of(&findings->study->plan)->combine(parts.items, parts.count);
    mean.figure = figure_withholding(&combined, mean.withheld, findings);
    mean.scope = scope_of_study(&mean.figure, target->processor);
    return mean;
}

static void compare_all(struct findings *findings, size_t side)
{
    AUTO_FREE struct estimate *estimates = xcalloc(findings->workload_count, sizeof(*estimates));
    for (size_t w = 0; w < findings->workload_count; w++)
        estimates[w] = compare_side(&findings->workloads[w], side, findings);
    caveats_find(findings, side);
    AUTO(mean_parts) suite = {0};
    AUTO(numbers) values = {0};
    struct mean all = {.proven = true}, *overall = &findings->overalls[0].means[side];
    const char *processor = NULL;
    for (size_t t = 0; t < findings->target_count; t++) {
        struct target_findings *target = &findings->targets[t];
        struct mean mean = mean_of_target(
            target, side, estimates + (target->workloads - findings->workloads), findings);
        mean_count_target(&all, &mean);
        if (!mean.parts)
            continue;
        target->means[side] = mean;
        /* A merged study may mix processors. */
        processor =
            !suite.count || text_equal(processor, target->processor) ? target->processor : NULL;
        *ARRAY_PUSH(suite.items, suite.count) = mean.figure.estimate;
        numbers_add(&values, mean.figure.estimate.value);
    }
    if (suite.count) {
        struct estimate combined = geomean_independent(suite.items, suite.count);
        *overall = all;
        overall->figure = figure_withholding(&combined, all.withheld, findings);
    }
    overall->scope = scope_of_study(&overall->figure, processor);
    mean_take_as_sample(overall, values.items, values.count);
}

static void add_effect(struct target_findings *target, size_t effect, struct quotient of,
                       const struct findings *findings)
{
    const struct plan *plan = &findings->study->plan;
    const struct method *method = method_of(plan);
    verdict_set any_withheld = 0;
    AUTO(mean_parts) parts = {0};
    for (size_t w = 0; w < target->workload_count; w++) {
        struct workload_findings *workload = &target->workloads[w];
        const struct workload_record *record = workload->record;
        bool has_zeros;
        if (workload->left_out || !record->series.count)
            continue;
        struct estimate estimate = method->estimate(plan, record, record->primary, of, &has_zeros);
        /* A difference of two ratios has the systematic errors of both. */
        estimate.systematic_sd =
            method_systematic_sd(plan, record, record->primary, of.side) * (of.less ? M_SQRT2 : 1);
        workload->effects.known = true;
        verdict_set withheld = workload->sides[of.side].withheld |
                               workload->sides[of.baseline].withheld |
                               workload->sides[of.less].withheld;
        workload->effects.figures[effect] = figure_withholding(&estimate, withheld, findings);
        any_withheld |= withheld;
        *ARRAY_PUSH(parts.items, parts.count) = estimate;
    }
    if (parts.count < 2)
        return;
    struct estimate mean = method->combine(parts.items, parts.count);
    target->effects.known = true;
    target->effects.figures[effect] = figure_withholding(&mean, any_withheld, findings);
}

static void add_effects(struct findings *findings, const struct factorial *design)
{
    const struct quotient quotients[EFFECTS] = {
        [EFFECT_COST] = {.side = design->other},
        [EFFECT_COST_PLUS] = {design->other_plus, .baseline = design->baseline_plus},
        [EFFECT_DIFFERENCE] = {design->other_plus, design->baseline_plus, .less = design->other},
        [EFFECT_OVERALL] = {.side = design->other_plus}};
    for (size_t t = 0; t < findings->target_count; t++)
        for (size_t effect = 0; effect < EFFECTS; effect++)
            add_effect(&findings->targets[t], effect, quotients[effect], findings);
}

static void add_workload(struct findings *findings, const struct target_record *target,
                         const struct workload_record *record)
{
    struct workload_findings *workload = &findings->workloads[findings->workload_count++];
    *workload = (struct workload_findings){
        .target = target,
        .record = record,
        .label = xasprintf("%s/%s", target->name, record->name),
        .target_place = findings->target_count - 1,
        .sides = xcalloc(findings->side_count, sizeof(struct side_findings)),
        .arch = target_machine(findings->study, target)->arch,
        .proof = proof_of(&findings->study->plan, target, record),
        .failed =
            record->state == WORKLOAD_FAILED || (target->failure && record->state != WORKLOAD_DONE),
        .profile = record->profile ? profile_findings_new(record, &findings->study->plan) : NULL};
    workload->rebuilt_pct = time_rebuilt_pct(record);
    workload->weak_proof = isnan(workload->rebuilt_pct) && workload->proof.status == PROOF_PROVEN;
    if (isnan(workload->rebuilt_pct) && workload->profile)
        workload->rebuilt_pct = workload->profile->costs[0].rebuilt_pct;
    workload->left_out = workload->failed || workload->proof.status == PROOF_INVALID;
    findings->has_failures |= workload->left_out;
}

static void add_targets(struct findings *findings, const struct study *study)
{
    size_t workloads = 0;
    for (size_t t = 0; t < study->target_count; t++)
        workloads += study->targets[t].workload_count;
    findings->workloads = xcalloc(workloads, sizeof(*findings->workloads));
    for (size_t t = 0; t < study->target_count; t++) {
        const struct target_record *record = &study->targets[t];
        *ARRAY_PUSH(findings->targets, findings->target_count) =
            (struct target_findings){.record = record,
                                     .label = xstrdup(record->name),
                                     .arch = target_machine(study, record)->arch,
                                     .processor = processor_name(target_machine(study, record)),
                                     .workloads = findings->workloads + findings->workload_count,
                                     .workload_count = record->workload_count};
        findings->has_failures |= record->failure != NULL;
        for (size_t w = 0; w < record->workload_count; w++)
            add_workload(findings, record, &record->workloads[w]);
    }
}

struct findings findings_of(const struct study *study, double margin_pct)
{
    struct findings findings = {.study = study,
                                .until_decided = study->plan.goal == GOAL_DECISIONS,
                                .margin_pct = margin_pct,
                                .phases = study->phases,
                                .side_count = study->plan.variants.count};
    ARRAY_PUSH(findings.overalls, findings.overall_count)->arch = study->machine.arch;
    add_targets(&findings, study);
    for (size_t side = 1; side < findings.side_count; side++)
        compare_all(&findings, side);
    if (study->plan.factorial)
        add_effects(&findings, study->plan.factorial);
    annotate_findings(&findings);
    findings.command = command_line_to_repeat(study);
    return findings;
}

struct strlist findings_processors(const struct findings *findings)
{
    struct strlist names = {0};
    for (size_t w = 0; w < findings->workload_count; w++)
        for (size_t side = 1; side < findings->side_count; side++) {
            const struct scope *scope = &findings_primary(&findings->workloads[w], side)->scope;
            for (size_t i = 0; scope->replicates && i < scope->processor_count; i++)
                strlist_add_unique(&names, scope->processors[i].processor);
        }
    processors_sort(&names);
    return names;
}

char *findings_name(const struct findings *findings, const char *name, const char *arch)
{
    return findings->overall_count > 1 ? xasprintf("%s (%s)", name, text_or_unknown(arch))
                                       : xstrdup(name);
}

static void means_release(struct mean *means)
{
    for (size_t side = 0; side < MAX_SIDES; side++)
        scope_release(&means[side].scope);
}

static void workload_findings_release(struct workload_findings *workload, size_t sides)
{
    for (size_t side = 0; side < sides; side++) {
        for (size_t i = 0; i < workload->sides[side].metric_count; i++) {
            note_free_at(&workload->sides[side].metrics[i].reason);
            scope_release(&workload->sides[side].metrics[i].scope);
        }
        free(workload->sides[side].metrics);
        notes_release(&workload->sides[side].caveats);
    }
    free(workload->sides);
    free(workload->label);
    proof_release(&workload->proof);
    profile_findings_free(workload->profile);
    notes_release(&workload->notes);
}

void findings_release(struct findings *findings)
{
    for (size_t w = 0; w < findings->workload_count; w++)
        workload_findings_release(&findings->workloads[w], findings->side_count);
    for (size_t t = 0; t < findings->target_count; t++) {
        note_free_at(&findings->targets[t].compilers_differ);
        notes_release(&findings->targets[t].notes);
        means_release(findings->targets[t].means);
        free(findings->targets[t].label);
        free(findings->targets[t].processor);
    }
    for (size_t i = 0; i < findings->overall_count; i++)
        means_release(findings->overalls[i].means);
    free(findings->overalls);
    free(findings->workloads);
    free(findings->targets);
    notes_release(&findings->advice);
    notes_release(&findings->notes);
    notes_release(&findings->threats);
    free(findings->command);
    *findings = (struct findings){0};
}
