#include "analysis/pooled/pooled.h"

#include <stdlib.h>

#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/findings/annotate.h"
#include "analysis/findings/caveats.h"
#include "analysis/pooled/joined.h"
#include "analysis/stats/geomean.h"
#include "analysis/study/codes.h"
#include "analysis/study/processor.h"

void pooled_take(struct figure *figure, struct scope *scope, const struct pool *pool,
                 double margin_pct)
{
    *figure = (struct figure){pool->mean.pairs,
                              pool->mean.units,
                              pool->interval,
                              verdict_of(&pool->interval, margin_pct),
                              NAN,
                              pool->mean};
    scope_release(scope);
    *scope = (struct scope){0, xcalloc(pool->processor_count, sizeof(*scope->processors)),
                            pool->processor_count, pool->covariance, pool->prediction};
    for (size_t i = 0; i < pool->processor_count; i++) {
        const struct pool_processor *own = &pool->processors[i];
        scope->replicates += own->entries;
        scope->processors[i] =
            (struct processor_figure){.processor = own->name,
                                      .replicates = own->entries,
                                      .estimate = own->estimate,
                                      .interval = estimate_interval(&own->estimate)};
    }
}

/* Only replicates with the very same sides have the same factorial. */
static void pool_effects(struct effects *effects, const struct workload_replicates *replicates,
                         bool of_targets, double margin_pct)
{
    for (size_t effect = 0; effect < EFFECTS; effect++) {
        AUTO(pool) pool = {0};
        AUTO(scope) unused = {0};
        verdict_set withheld = 0;
        for (size_t i = 0; i < replicates->count; i++) {
            const struct replicate *own = &replicates->items[i];
            const struct effects *from =
                of_targets ? &own->target->effects : &own->workload->effects;
            if (!own->map.exact || !from->known || !figure_has_interval(&from->figures[effect]))
                continue;
            pool_add(&pool, replicate_entry(own, &from->figures[effect].estimate));
            for (size_t side = 1; side < MAX_SIDES; side++)
                withheld |= own->target->means[side].withheld;
        }
        pools_settle(&pool, 1);
        pooled_take(&effects->figures[effect], &unused, &pool, margin_pct);
        effects->known = pool.count > 0;
        figure_withhold(&effects->figures[effect], withheld);
    }
}

static void add_comparisons(struct pool *pool, const struct workload_replicates *replicates,
                            size_t side, const char *metric)
{
    for (size_t i = 0; i < replicates->count; i++) {
        const struct comparison *own = replicate_comparison(&replicates->items[i], side, metric);
        if (own)
            pool_add(pool, replicate_entry(&replicates->items[i], &own->figure.estimate));
    }
}

static void take_comparison(struct side_findings *own, size_t metric, const struct pool *pool,
                            double margin_pct)
{
    struct comparison *comparison = &own->metrics[metric];
    if (!pool->count)
        return;
    pooled_take(&comparison->figure, &comparison->scope, pool, margin_pct);
    note_free_at(&comparison->reason);
    caveats_apply(comparison, own);
}

static void pool_workload(struct workload_findings *workload, size_t side,
                          const struct pool *primary, double margin_pct)
{
    const struct workload_replicates *replicates = workload->replicates;
    struct side_findings *own = &workload->sides[side];
    take_comparison(own, 0, primary, margin_pct);
    for (size_t i = 0; i < replicates->count; i++) {
        const struct comparison *from = replicate_comparison(&replicates->items[i], side, NULL);
        if (from)
            processor_figure_tally(
                scope_find(&own->metrics[0].scope, from->scope.processors->processor),
                from->scope.processors);
    }
    for (size_t metric = 1; metric < own->metric_count; metric++) {
        const char *name = own->metrics[metric].metric;
        AUTO(pool) pool = {.unlike_published = !text_equal(metric_kind(name), "time")};
        add_comparisons(&pool, replicates, side, name);
        pools_settle(&pool, 1);
        take_comparison(own, metric, &pool, margin_pct);
    }
}

/* Returns the variance between studies that they have in common. */
static double pool_workloads(struct findings *findings, size_t side)
{
    AUTO_FREE struct pool *pools = xcalloc(findings->workload_count, sizeof(*pools));
    for (size_t w = 0; w < findings->workload_count; w++)
        add_comparisons(&pools[w], findings->workloads[w].replicates, side, NULL);
    pools_settle(pools, findings->workload_count);
    double study_variance = pools[0].common_study_variance;
    for (size_t w = 0; w < findings->workload_count; w++) {
        pool_workload(&findings->workloads[w], side, &pools[w], findings->margin_pct);
        pool_release(&pools[w]);
    }
    return study_variance;
}

/* Sets the counts of @target's mean, and returns a replicate from each study whose own mean is one
 * of just those workloads that have pooled figures. */
static struct workload_replicates find_complete(struct target_findings *target, size_t side,
                                                const struct replicates *all)
{
    struct mean *mean = &target->means[side];
    *mean = (struct mean){.proven = true};
    AUTO_FREE size_t *counts = xcalloc(all->sitting_count, sizeof(*counts));
    const struct workload_replicates *any = NULL;
    for (size_t w = 0; w < target->workload_count; w++) {
        const struct workload_findings *workload = &target->workloads[w];
        const struct workload_replicates *own = workload->replicates;
        bool counts_here = false;
        for (size_t i = 0; i < own->count; i++)
            if (replicate_comparison(&own->items[i], side, NULL)) {
                counts[own->items[i].sitting - all->sittings]++;
                counts_here = true;
            }
        mean->left_out += !counts_here;
        if (!counts_here)
            continue;
        any = own;
        mean_count_workload(mean, workload, side);
    }
    struct workload_replicates complete = {0};
    for (size_t i = 0; any && i < any->count; i++) {
        const struct replicate *own = &any->items[i];
        if (counts[own->sitting - all->sittings] == mean->parts &&
            own->target->means[own->map.places[side]].parts == mean->parts)
            *ARRAY_PUSH(complete.items, complete.count) = *own;
    }
    return complete;
}

/* A mean of one part is that part, whatever it could borrow from other means. */
static void take_part(struct mean *mean, const struct figure *figure, const struct scope *scope)
{
    mean->figure = *figure;
    scope_release(&mean->scope);
    mean->scope = scope_copy(scope);
}

static void take_mean(struct mean *mean, const struct pool *pool, double margin_pct)
{
    pooled_take(&mean->figure, &mean->scope, pool, margin_pct);
    figure_withhold(&mean->figure, mean->withheld);
}

/* The means of an architecture's packages on @processor, or with NULL over all that each has. */
static struct estimate mean_of_packages(const struct findings *findings, const char *arch,
                                        size_t side, const char *processor)
{
    AUTO_FREE struct estimate *parts = xcalloc(findings->target_count, sizeof(*parts));
    size_t count = 0;
    for (size_t t = 0; t < findings->target_count; t++) {
        const struct mean *mean = &findings->targets[t].means[side];
        if (!mean->parts || !text_equal(findings->targets[t].arch, arch))
            continue;
        const struct processor_figure *own = processor ? scope_find(&mean->scope, processor) : NULL;
        if (processor && !own)
            return NO_ESTIMATE;
        parts[count++] = own ? own->estimate : mean->figure.estimate;
    }
    return geomean_independent(parts, count);
}

/* Studies that have every package count as they are, since one study can move all its packages.
 * A processor without such a study counts if its studies have every package between them. */
static void fill_overall(struct pool *pool, const struct findings *findings, const char *arch,
                         size_t side, const struct workload_replicates *complete, size_t parts)
{
    const struct replicates *all = findings->replicates;
    AUTO_FREE size_t *counts = xcalloc(all->sitting_count, sizeof(*counts));
    const struct scope *any = NULL;
    for (size_t t = 0; t < findings->target_count; t++)
        if (text_equal(findings->targets[t].arch, arch) && findings->targets[t].means[side].parts)
            any = &findings->targets[t].means[side].scope;
    for (size_t t = 0; t < findings->target_count; t++)
        for (size_t i = 0; text_equal(findings->targets[t].arch, arch) && i < complete[t].count;
             i++) {
            const struct replicate *own = &complete[t].items[i];
            const struct mean *mean =
                &own->sitting->findings.overalls[0].means[own->map.places[side]];
            if (++counts[own->sitting - all->sittings] == parts && mean->parts == parts &&
                mean->scope.processor_count)
                pool_add(pool, replicate_entry(own, &mean->figure.estimate));
        }
    for (size_t i = 0; any && i < any->processor_count; i++) {
        const char *processor = any->processors[i].processor;
        struct estimate joined = mean_of_packages(findings, arch, side, processor);
        if (joined.pairs && !pool_has_processor(pool, processor))
            pool_add(pool, (struct pool_entry){.processor = processor, .estimate = joined});
    }
}

static void pool_overall(struct findings *findings, struct overall *overall, size_t side,
                         const struct workload_replicates *complete)
{
    struct mean *mean = &overall->means[side];
    *mean = (struct mean){.proven = true};
    AUTO(numbers) values = {0};
    const struct mean *last = NULL;
    for (size_t t = 0; t < findings->target_count; t++) {
        const struct mean *own = &findings->targets[t].means[side];
        if (!text_equal(findings->targets[t].arch, overall->arch))
            continue;
        mean_count_target(mean, own);
        if (!own->parts)
            continue;
        numbers_add(&values, own->figure.estimate.value);
        last = own;
    }
    AUTO(pool) pool = {0};
    fill_overall(&pool, findings, overall->arch, side, complete, mean->parts);
    pools_settle(&pool, 1);
    /* No processor has every package, as with shards on a mixed fleet. */
    if (!pool.count) {
        pool.mean = mean_of_packages(findings, overall->arch, side, NULL);
        pool.interval = estimate_interval(&pool.mean);
    }
    take_mean(mean, &pool, findings->margin_pct);
    if (last && mean->parts == 1)
        take_part(mean, &last->figure, &last->scope);
    mean_take_as_sample(mean, values.items, values.count);
}

/* A mean's studies vary at least as its workloads' @study_variance implies. */
static void pool_means(struct findings *findings, size_t side, double study_variance)
{
    size_t count = findings->target_count;
    AUTO_FREE struct pool *pools = xcalloc(count, sizeof(*pools));
    AUTO_FREE struct workload_replicates *complete = xcalloc(count, sizeof(*complete));
    for (size_t t = 0; t < count; t++) {
        complete[t] = find_complete(&findings->targets[t], side, findings->replicates);
        pools[t].least_study_variance =
            study_variance / fmax((double)findings->targets[t].means[side].parts, 1);
        for (size_t i = 0; i < complete[t].count; i++) {
            const struct replicate *own = &complete[t].items[i];
            const struct mean *mean = &own->target->means[own->map.places[side]];
            pool_add(&pools[t], replicate_entry(own, &mean->figure.estimate));
        }
        joined_add_processors(&pools[t], &findings->targets[t], side);
    }
    pools_settle(pools, count);
    for (size_t t = 0; t < count; t++) {
        struct target_findings *target = &findings->targets[t];
        struct mean *mean = &target->means[side];
        /* No processor has every workload. */
        if (!pools[t].count && mean->parts) {
            pools[t].mean = joined_mean(target, side, NULL);
            pools[t].interval = estimate_interval(&pools[t].mean);
        }
        take_mean(mean, &pools[t], findings->margin_pct);
        if (mean->parts == 1) {
            const struct workload_findings *only = target->workloads;
            while (!figure_has_interval(&findings_primary(only, side)->figure))
                only++;
            take_part(mean, &findings_primary(only, side)->figure,
                      &findings_primary(only, side)->scope);
        }
        if (findings->study->plan.factorial && side == findings->study->plan.factorial->other)
            pool_effects(&target->effects, &complete[t], true, findings->margin_pct);
        pool_release(&pools[t]);
    }
    for (size_t i = 0; i < findings->overall_count; i++)
        pool_overall(findings, &findings->overalls[i], side, complete);
    for (size_t t = 0; t < count; t++)
        free(complete[t].items);
}

/* These say only that a study's interval is wider than it aimed at. */
static const char *const of_one_study[] = {CODE_PAIRS_NOT_REACHED, CODE_PRECISION_NOT_REACHED,
                                           CODE_DECISION_NOT_REACHED, NULL};

/* One note for each code among the replicates, in the words of the newest that has it. */
static void gather_notes(struct notes *notes, const struct workload_replicates *replicates)
{
    AUTO(notes) newest = {0};
    AUTO(numbers) counts = {0};
    AUTO(index) places = {0};
    for (size_t r = replicates->count; r-- > 0;) {
        const struct notes *own = &replicates->items[r].workload->notes;
        AUTO(strlist) codes = {0};
        for (size_t i = 0; i < own->count; i++) {
            const char *code = own->items[i].code;
            if (text_index(code, of_one_study) >= 0)
                continue;
            size_t place = index_get_or_set(&places, code, newest.count);
            if (place == newest.count)
                notes_append(&newest, note_copy(&own->items[i]));
            *numbers_slot(&counts, place) += !strlist_has(&codes, code);
            strlist_add(&codes, code);
        }
    }
    for (size_t i = 0; i < newest.count; i++) {
        struct note *note = note_copy(&newest.items[i]);
        if (counts.items[i] < (double)replicates->count)
            note = note_because(NOTE(CODE_IN_SOME_REPLICATES), note);
        notes_append(notes, note);
    }
}

/* Its figures are still the representative's. */
static void copy_side(struct side_findings *own, const struct side_findings *shown)
{
    *own = *shown;
    own->caveats = (struct notes){0};
    own->withheld = 0;
    own->metrics = xcalloc(shown->metric_count, sizeof(*own->metrics));
    for (size_t i = 0; i < shown->metric_count; i++) {
        const struct comparison *from = &shown->metrics[i];
        own->metrics[i] = *from;
        own->metrics[i].reason = note_copy(from->reason);
        own->metrics[i].scope = scope_copy(&from->scope);
    }
}

/* The weakest of the replicates' proofs holds, and the caveats of the first that has any. */
static void weigh_replicate(struct workload_findings *workload, const struct replicate *replicate,
                            size_t sides)
{
    const struct workload_findings *own = replicate->workload;
    workload->weak_proof |= own->weak_proof;
    if (own->proof.status == PROOF_UNPROVEN && workload->proof.status == PROOF_PROVEN)
        workload->proof = (struct proof){PROOF_UNPROVEN, note_copy(own->proof.reason)};
    for (size_t side = 1; side < sides; side++) {
        const struct side_findings *theirs = &own->sides[replicate->map.places[side]];
        if (!workload->sides[side].caveats.count)
            notes_add_copies(&workload->sides[side].caveats, &theirs->caveats);
        workload->sides[side].withheld |= theirs->withheld;
    }
}

static void add_workload(struct findings *findings, const struct target_findings *target,
                         const struct workload_replicates *replicates)
{
    const struct workload_findings *shown = replicates->representative.workload;
    struct workload_findings *workload = &findings->workloads[findings->workload_count++];
    *workload = *shown;
    workload->replicates = replicates;
    workload->target_place = findings->target_count - 1;
    workload->sides = xcalloc(findings->side_count, sizeof(*workload->sides));
    workload->label = findings_name(findings, shown->label, target->arch);
    workload->proof.reason = note_copy(shown->proof.reason);
    workload->profile =
        shown->profile ? profile_findings_new(shown->record, &findings->study->plan) : NULL;
    workload->notes = (struct notes){0};
    for (size_t side = 1; side < findings->side_count; side++)
        copy_side(&workload->sides[side], &shown->sides[side]);
    for (size_t i = 0; i < replicates->count; i++)
        weigh_replicate(workload, &replicates->items[i], findings->side_count);
    if (replicates->count)
        gather_notes(&workload->notes, replicates);
    else
        notes_add_copies(&workload->notes, &shown->notes);
    findings->has_failures |= workload->left_out;
}

/* Of the workloads with a figure, the first that has the most libraries rebuilt. A decision must
 * know if any part of the cost is a library's. */
static const struct replicate *choose_shown(const struct package_replicates *package)
{
    const struct replicate *shown = NULL;
    for (size_t w = 0; w < package->count; w++) {
        const struct replicate *own = &package->workloads[w].representative;
        if (package->workloads[w].count &&
            (!shown || own->target->record->use_count > shown->target->record->use_count))
            shown = own;
    }
    return shown ? shown : &package->workloads[0].representative;
}

static void add_target(struct findings *findings, const struct package_replicates *package)
{
    const struct replicate *shown = choose_shown(package);
    struct target_findings *target = ARRAY_PUSH(findings->targets, findings->target_count);
    *target = (struct target_findings){
        .record = shown->target->record,
        .label = findings_name(findings, shown->target->label, shown->target->arch),
        .arch = shown->target->arch,
        .workloads = findings->workloads + findings->workload_count,
        .workload_count = package->count,
        .recent_nights = package->recent_nights,
        .compilers_differ = note_copy(shown->target->compilers_differ)};
    notes_add_copies(&target->notes, &shown->target->notes);
    if (!findings->warning)
        findings->warning = target->compilers_differ;
    for (size_t w = 0; w < package->count; w++)
        add_workload(findings, target, &package->workloads[w]);
}

static void add_overall(struct findings *findings, const char *arch)
{
    for (size_t i = 0; i < findings->overall_count; i++)
        if (text_equal(findings->overalls[i].arch, arch))
            return;
    ARRAY_PUSH(findings->overalls, findings->overall_count)->arch = arch;
}

static void note_shared_seeds(struct findings *findings,
                              const struct workload_replicates *replicates)
{
    AUTO(index) seeds = {0};
    for (size_t i = 0; i < replicates->count; i++) {
        const struct replicate *own = &replicates->items[i];
        struct pool_entry entry = replicate_entry(own, &NO_ESTIMATE);
        AUTO_FREE char *seed = xasprintf("%ju", (uintmax_t)entry.seed);
        size_t first = index_get_or_set(&seeds, seed, i);
        if (first < i && entry.seeded)
            notes_add(&findings->notes, NOTE(CODE_SEED_SHARED, "study", own->sitting->name, "other",
                                             replicates->items[first].sitting->name));
    }
}

static void add_threats(struct findings *findings)
{
    AUTO(strlist) processors = findings_processors(findings);
    notes_add(&findings->threats, processors.count > findings->overall_count
                                      ? note_with(NOTE(CODE_PROCESSORS_NO_SAMPLE), "processors",
                                                  "%zu", processors.count)
                                      : NOTE(CODE_ONE_SETTING));
    for (size_t i = 0; i < processors.count; i++)
        if (text_ends_with(processors.items[i], MODEL_UNKNOWN))
            notes_add(&findings->threats, NOTE(CODE_MODEL_UNKNOWN));
    for (size_t i = 0; i < findings->replicates->sitting_count; i++)
        threats_add_machine(&findings->threats, &findings->replicates->sittings[i].study.machine,
                            false);
    threats_add_workloads(findings);
}

struct findings pooled_findings(const struct replicates *replicates)
{
    const struct findings *reference = &replicates->reference->findings;
    struct findings findings = {.study = reference->study,
                                .replicates = replicates,
                                .margin_pct = reference->margin_pct,
                                .side_count = reference->side_count,
                                .until_decided = true,
                                .phases.known = true,
                                .command = xstrdup(reference->command)};
    size_t workloads = 0;
    for (size_t i = 0; i < replicates->sitting_count; i++) {
        findings.until_decided &= replicates->sittings[i].findings.until_decided;
        phases_add(&findings.phases, &replicates->sittings[i].findings.phases);
    }
    for (size_t p = 0; p < replicates->package_count; p++) {
        workloads += replicates->packages[p].count;
        add_overall(&findings, replicates->packages[p].workloads[0].representative.target->arch);
    }
    findings.workloads = xcalloc(workloads, sizeof(*findings.workloads));
    for (size_t p = 0; p < replicates->package_count; p++)
        add_target(&findings, &replicates->packages[p]);
    for (size_t side = 1; side < findings.side_count; side++)
        pool_means(&findings, side, pool_workloads(&findings, side));
    for (size_t w = 0; findings.study->plan.factorial && w < findings.workload_count; w++)
        pool_effects(&findings.workloads[w].effects, findings.workloads[w].replicates, false,
                     findings.margin_pct);
    notes_add_copies(&findings.notes, &reference->notes);
    for (size_t w = 0; w < findings.workload_count; w++)
        note_shared_seeds(&findings, findings.workloads[w].replicates);
    add_threats(&findings);
    return findings;
}
