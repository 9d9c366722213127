#include "analysis/decide/dissent.h"

#include "analysis/base/text.h"
#include "analysis/pooled/replicates.h"
#include "analysis/study/codes.h"

/* The newest replicate of @apart's workload that counts, on its processor or with @anywhere on any.
 * NULL if there is none. */
static const struct replicate *newest_counted(const struct package_replicates *package,
                                              const struct apart *apart, bool anywhere)
{
    const char *processor =
        findings_primary(apart->workload, apart->side)->scope.processors->processor;
    for (const struct workload_replicates *own = package->workloads;
         own < package->workloads + package->count; own++)
        for (size_t i = own->count; i-- > 0;)
            if (text_equal(own->items[i].workload->record->name, apart->workload->record->name) &&
                (anywhere || text_equal(own->items[i].target->processor, processor)))
                return &own->items[i];
    return NULL;
}

static bool is_older(const struct apart *apart, const struct replicate *replicate)
{
    return replicate && apart->sitting < replicate->sitting;
}

/* Whether it is older than what counts, and of another source, build or workload. */
static bool is_outdated(const struct apart *apart, const struct replicate *newest)
{
    for (enum identity part = 0; is_older(apart, newest) && apart->workload->target->build_count &&
                                 part <= IDENTITY_DEFINITION;
         part++) {
        AUTO_FREE char *own = identity_of(part, apart->workload, &apart->map);
        AUTO_FREE char *usual = identity_of(part, newest->workload, &newest->map);
        if (own && usual && !text_equal(own, usual))
            return true;
    }
    return false;
}

/* A later success does not undo a crash or a wrong result with frame pointers. */
static bool blames_side(const struct apart *apart)
{
    return (note_is(apart->reason, CODE_RUN_FAILED) ||
            note_is(apart->reason, CODE_OUTPUTS_DIFFER)) &&
           text_equal(note_detail(apart->reason, "side"),
                      findings_label(&apart->sitting->findings, apart->side));
}

/* A source that could not be had, or a turn that never came, says nothing about the package. */
static bool has_failed(const struct apart *apart)
{
    const struct workload_findings *workload = apart->workload;
    return workload->left_out &&
           (workload->record->failure || workload->proof.status == PROOF_INVALID ||
            note_is(workload->target->failure, CODE_BUILD_FAILED) ||
            note_is(workload->target->failure, CODE_LIBRARY_FAILED));
}

static bool is_over(const struct figure *figure, double budget_pct)
{
    return figure->verdict == VERDICT_SLOWER && figure->interval.low_pct > budget_pct;
}

static bool is_over_budget(const struct apart *apart, const struct exception *terms)
{
    const struct findings *own = &apart->sitting->findings;
    for (size_t t = 0; t < own->target_count; t++)
        if (own->targets[t].record == apart->workload->target &&
            is_over(&own->targets[t].means[apart->side].figure, terms->budget_pct) &&
            own->targets[t].means[apart->side].parts == own->targets[t].workload_count)
            return true;
    return is_over(&findings_primary(apart->workload, apart->side)->figure,
                   terms->worst_budget_pct);
}

static const char *obstacle_in(const struct package_replicates *package, const struct apart *apart,
                               const struct exception *terms)
{
    const struct replicate *newest = newest_counted(package, apart, true);
    /* Another command under the same name is another use of the package, and no older version. */
    bool is_other_use = note_is(apart->reason, CODE_OTHER_DEFINITION) && !package->era;
    if (is_outdated(apart, newest) && !is_other_use)
        return NULL;
    if (has_failed(apart))
        return blames_side(apart) || !is_older(apart, newest_counted(package, apart, false))
                   ? CODE_REPLICATE_FAILED
                   : NULL;
    return is_over_budget(apart, terms) ? CODE_OVER_BUDGET_APART : NULL;
}

struct dissent dissent_of(const struct findings *findings, size_t target, size_t side,
                          const struct exception *terms)
{
    const struct replicates *all = findings->replicates;
    const struct package_replicates *package = all ? &all->packages[target] : NULL;
    for (size_t i = package ? package->apart_count : 0; i-- > 0;) {
        const struct apart *apart = &all->apart[package->first_apart + i];
        bool is_of_era = !package->era || (apart->sitting >= all->sittings + package->era->first &&
                                           !apart->sitting->study.plan.rechecks);
        const char *obstacle = is_of_era && apart->side == apart->map.places[side]
                                   ? obstacle_in(package, apart, terms)
                                   : NULL;
        if (obstacle)
            return (struct dissent){obstacle,
                                    apart->workload->left_out ? note_code(apart->reason) : obstacle,
                                    apart->sitting->name};
    }
    return (struct dissent){0};
}
