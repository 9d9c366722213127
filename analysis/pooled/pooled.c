#include "analysis/pooled/pooled.h"

#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/findings/threats.h"
#include "analysis/pooled/pooled_figures.h"
#include "analysis/study/codes.h"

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
            if (index_get(&places, code) == NOT_INDEXED) {
                index_set(&places, code, newest.count);
                notes_append(&newest, note_copy(&own->items[i]));
            }
            *numbers_slot(&counts, index_get(&places, code)) += !strlist_has(&codes, code);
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

static void copy_notes(struct notes *to, const struct notes *from)
{
    for (size_t i = 0; i < from->count; i++)
        notes_add(to, note_copy(&from->items[i]));
}

/* Its figures are still the lead's. */
static void copy_side(struct side_findings *own, const struct side_findings *lead)
{
    *own = *lead;
    own->doubts = (struct notes){0};
    own->withheld = 0;
    own->metrics = xcalloc(lead->metric_count, sizeof(*own->metrics));
    for (size_t i = 0; i < lead->metric_count; i++) {
        const struct comparison *from = &lead->metrics[i];
        own->metrics[i] = *from;
        own->metrics[i].reason = note_copy(from->reason);
        own->metrics[i].scope = scope_copy(&from->scope);
    }
}

/* The weakest of the replicates' proofs holds, and the doubts of the first that has any. */
static void weigh_replicate(struct workload_findings *workload, const struct replicate *replicate)
{
    const struct workload_findings *own = replicate->workload;
    workload->weak_proof |= own->weak_proof;
    if (own->proof.status == PROOF_UNPROVEN && workload->proof.status == PROOF_PROVEN)
        workload->proof = (struct proof){PROOF_UNPROVEN, note_copy(own->proof.reason)};
    for (size_t side = 1; side < MAX_SIDES; side++) {
        const struct side_findings *theirs = &own->sides[replicate->map.places[side]];
        if (!workload->sides[side].doubts.count)
            copy_notes(&workload->sides[side].doubts, &theirs->doubts);
        workload->sides[side].withheld |= theirs->withheld;
    }
}

static void add_workload(struct findings *findings, const struct target_findings *target,
                         const struct workload_replicates *replicates)
{
    const struct workload_findings *lead = replicates->lead.workload;
    struct workload_findings *workload = &findings->workloads[findings->workload_count++];
    *workload = *lead;
    workload->replicates = replicates;
    workload->label = findings_name(findings, lead->label, target->arch);
    workload->proof.reason = note_copy(lead->proof.reason);
    workload->profile =
        lead->profile ? profile_findings_new(lead->record, &findings->study->plan) : NULL;
    workload->notes = (struct notes){0};
    for (size_t side = 1; side < findings->side_count; side++)
        copy_side(&workload->sides[side], &lead->sides[side]);
    for (size_t i = 0; i < replicates->count; i++)
        weigh_replicate(workload, &replicates->items[i]);
    if (replicates->count)
        gather_notes(&workload->notes, replicates);
    else
        copy_notes(&workload->notes, &lead->notes);
    findings->has_failures |= workload->left_out;
}

static void add_target(struct findings *findings, const struct package_replicates *package)
{
    const struct replicate *lead = &package->workloads[0].lead;
    for (size_t w = package->count; w-- > 0;)
        lead = package->workloads[w].count ? &package->workloads[w].lead : lead;
    struct target_findings *target = ARRAY_PUSH(findings->targets, findings->target_count);
    *target = (struct target_findings){
        .record = lead->target->record,
        .label = findings_name(findings, lead->target->label, lead->target->arch),
        .arch = lead->target->arch,
        .workloads = findings->workloads + findings->workload_count,
        .workload_count = package->count,
        .era = package->era,
        .compilers_differ = note_copy(lead->target->compilers_differ)};
    copy_notes(&target->notes, &lead->target->notes);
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
        size_t first = index_get(&seeds, seed);
        if (first == NOT_INDEXED)
            index_set(&seeds, seed, i);
        else if (entry.seeded)
            notes_add(&findings->notes, NOTE(CODE_SEED_SHARED, "study", own->sitting->name, "other",
                                             replicates->items[first].sitting->name));
    }
}

struct findings pooled_findings(const struct replicates *replicates)
{
    const struct findings *reference = &replicates->reference->findings;
    struct findings findings = {.study = reference->study,
                                .replicates = replicates,
                                .margin_pct = reference->margin_pct,
                                .side_count = reference->side_count,
                                .until_decided = true,
                                .command = xstrdup(reference->command)};
    size_t workloads = 0;
    for (size_t i = 0; i < replicates->sitting_count; i++)
        findings.until_decided &= replicates->sittings[i].findings.until_decided;
    for (size_t p = 0; p < replicates->package_count; p++) {
        workloads += replicates->packages[p].count;
        add_overall(&findings, replicates->packages[p].workloads[0].lead.target->arch);
    }
    findings.workloads = xcalloc(workloads, sizeof(*findings.workloads));
    for (size_t p = 0; p < replicates->package_count; p++)
        add_target(&findings, &replicates->packages[p]);
    pooled_figures_find(&findings);
    copy_notes(&findings.notes, &reference->notes);
    for (size_t w = 0; w < findings.workload_count; w++)
        note_shared_seeds(&findings, findings.workloads[w].replicates);
    threats_find(&findings);
    return findings;
}
