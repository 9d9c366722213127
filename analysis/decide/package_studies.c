#include "analysis/decide/package_studies.h"

#include <stdlib.h>

#include "analysis/base/text.h"
#include "analysis/pooled/replicates.h"

static bool has_obstacle(const struct workload_findings *workload, size_t side,
                         const struct decision *decision)
{
    if (!side || !decision->obstacle)
        return false;
    const struct flaws *flaws = &findings_primary(workload, side)->scope.processors->flaws;
    return text_equal(flaws->obstacle, decision->obstacle) ||
           text_equal(flaws->caveat, decision->obstacle);
}

static struct package_study *find_or_add(struct package_studies *studies,
                                         const struct sitting *sitting,
                                         const struct target_findings *target)
{
    for (size_t i = 0; i < studies->count; i++)
        if (studies->items[i].study == &sitting->study)
            return &studies->items[i];
    struct package_study *own = ARRAY_PUSH(studies->items, studies->count);
    *own = (struct package_study){
        .study = &sitting->study, .dir = sitting->dir, .name = sitting->name, .target = target};
    return own;
}

/* A workload without replicates still has the result that represents it. */
static const struct replicate *results_of(const struct workload_findings *workload, size_t *count)
{
    const struct workload_replicates *own = workload->replicates;
    *count = own->count ? own->count : 1;
    return own->count ? own->items : &own->representative;
}

/* Of the studies that have @workload, takes the one with most workloads, or of equals the newest.
 */
static void cover(struct package_studies *studies, const struct workload_findings *workload)
{
    size_t count;
    const struct replicate *results = results_of(workload, &count);
    struct package_study *best = find_or_add(studies, results->sitting, results->target);
    for (size_t i = 1; i < count && !best->covers; i++) {
        struct package_study *own = find_or_add(studies, results[i].sitting, results[i].target);
        if (own->covers || own->workloads >= best->workloads)
            best = own;
    }
    best->covers = true;
}

static void add_objecting(struct package_studies *studies, const struct decision *decision,
                          const struct findings *findings)
{
    const struct replicates *all = findings->replicates;
    const struct package_replicates *package = &all->packages[decision->target - findings->targets];
    for (size_t i = 0; i < package->apart_count; i++) {
        const struct apart *apart = &all->apart[package->first_apart + i];
        if (!text_equal(apart->sitting->name, decision->objecting_study))
            continue;
        struct package_study *study = find_or_add(studies, apart->sitting, apart_target(apart));
        if (!study->flawed || apart->workload->left_out)
            study->flawed = apart->workload;
    }
}

struct package_studies package_studies_of(const struct decision *decision,
                                          const struct decisions *decisions)
{
    const struct target_findings *target = decision->target;
    const struct findings *findings = decisions->findings;
    struct package_studies studies = {0};
    if (!findings->replicates) {
        struct package_study *only = ARRAY_PUSH(studies.items, studies.count);
        *only = (struct package_study){.study = findings->study,
                                       .target = target,
                                       .workloads = target->workload_count,
                                       .covers = true};
        for (size_t w = 0; w < target->workload_count && !only->flawed; w++)
            if (has_obstacle(&target->workloads[w], decisions->side, decision))
                only->flawed = &target->workloads[w];
        return studies;
    }
    for (size_t w = 0, count; w < target->workload_count; w++) {
        const struct replicate *results = results_of(&target->workloads[w], &count);
        for (const struct replicate *at = results; at < results + count; at++) {
            struct package_study *own = find_or_add(&studies, at->sitting, at->target);
            own->workloads++;
            if (!own->flawed &&
                has_obstacle(at->workload, at->map.places[decisions->side], decision))
                own->flawed = at->workload;
        }
    }
    for (size_t w = 0; w < target->workload_count; w++)
        cover(&studies, &target->workloads[w]);
    if (decision->objecting_study)
        add_objecting(&studies, decision, findings);
    return studies;
}

const struct package_study *package_studies_flawed(const struct package_studies *studies)
{
    for (size_t i = 0; i < studies->count; i++)
        if (studies->items[i].flawed)
            return &studies->items[i];
    return NULL;
}

void package_studies_release(struct package_studies *studies)
{
    free(studies->items);
}
