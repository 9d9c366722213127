#include "analysis/findings/annotate.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/base/text.h"
#include "analysis/proof/luck.h"
#include "analysis/proof/origin.h"
#include "analysis/proof/time_proof.h"
#include "analysis/study/codes.h"

/* From here on, a loop doubles the luck of the link. */
enum { NOTED_LOOP_PCT = 40 };

static void note_absences(struct notes *notes, const struct workload_record *record)
{
    for (size_t i = 0; i < record->absent_count; i++) {
        const struct note *reason = record->absent[i].reason;
        AUTO(strlist) metrics = {0};
        for (size_t j = 0; j < record->absent_count; j++)
            if (note_equal(record->absent[j].reason, reason))
                strlist_add(&metrics, record->absent[j].metric);
        AUTO_FREE char *names = strlist_join(&metrics, ", ");
        notes_add(notes, note_because(NOTE(CODE_NOT_COUNTED, "metrics", names), note_copy(reason)));
    }
}

static void note_method(struct workload_findings *workload, const struct plan *plan)
{
    const struct workload_record *record = workload->record;
    struct notes *notes = &workload->notes;
    if (record->unpaired)
        notes_add(notes, NOTE(CODE_UNPAIRED));
    if (record->state != WORKLOAD_DONE)
        notes_add(notes, NOTE(CODE_UNFINISHED));
    if (workload->proof.status == PROOF_UNPROVEN && workload->proof.reason)
        notes_add(notes, note_because(NOTE(CODE_UNPROVEN), note_copy(workload->proof.reason)));
    bool has_luck = luck_of_link_counts(plan, record);
    if (record->single_layout)
        notes_add(notes, note_because(NOTE(CODE_SINGLE_LAYOUT, has_luck ? "included" : "apart", ""),
                                      note_copy(record->single_layout)));
    double loop_pct = luck_loop_pct(record, 1);
    if (has_luck && loop_pct > NOTED_LOOP_PCT)
        notes_add(notes, note_with(NOTE(CODE_ONE_HOT_LOOP), "share_pct", "%.0f", loop_pct));
    if (record->schedule == SCHEDULE_SEQUENTIAL && record->schedule_reason)
        notes_add(notes, note_because(NOTE(CODE_SEQUENTIAL), note_copy(record->schedule_reason)));
    if (record->lanes == 1 && record->lanes_reason)
        notes_add(notes, note_because(NOTE(CODE_ONE_LANE), note_copy(record->lanes_reason)));
    if (record->stopped_by == STOP_TIME && !record->doublings)
        notes_add(notes, plan->pairs ? NOTE(CODE_PAIRS_NOT_REACHED)
                         : plan->goal == GOAL_DECISIONS
                             ? NOTE(CODE_DECISION_NOT_REACHED)
                             : note_with(NOTE(CODE_PRECISION_NOT_REACHED), "precision_pct", "%g",
                                         plan->precision_pct));
    if (record->stopped_by == STOP_DECIDED && !record->doublings)
        notes_add(notes, NOTE(CODE_STOPPED_WHEN_DECIDED));
    for (size_t i = 0; i < record->warnings.count; i++)
        notes_add(notes, note_copy(&record->warnings.items[i]));
    note_absences(notes, record);
    if (record->doublings)
        notes_add(notes, NOTE(CODE_EXTENDED));
    if (workload->rebuilt_pct < LOW_REBUILT_PCT)
        notes_add(notes, time_little_rebuilt(record, workload->rebuilt_pct));
    struct note *framed = time_framed_anyway(plan, record);
    if (framed)
        notes_add(notes, framed);
    if (record->unsampled)
        notes_add(notes, note_because(NOTE(CODE_PROOF_WEAKER), note_copy(record->unsampled)));
    if (record->clock)
        notes_add(notes, note_because(NOTE(CODE_ONLY_RATE_COUNTS), note_copy(record->clock)));
    if (workload_lost_pairs(record))
        notes_add(notes,
                  note_with(NOTE(CODE_PAIRS_LOST), "pairs", "%zu", workload_lost_pairs(record)));
}

static void note_cold_misses(struct notes *notes, const struct workload_record *record)
{
    for (const struct side_record *side = record->sides;
         side && side < record->sides + record->side_count; side++)
        for (size_t i = 0; i < side->object_count; i++) {
            AUTO_FREE char *inputs = strlist_join(&side->objects[i].missed, ", ");
            if (*inputs)
                notes_add(notes, NOTE(CODE_COLD_CODE_NOT_REBUILT, "path", side->objects[i].path,
                                      "inputs", inputs));
        }
}

static struct note *host_note(const struct host_state *host, const char *side)
{
    struct note *note = NOTE(CODE_DEPENDS_ON_HOST, "side", side);
    note_with(note, "quiet_pct", "%+.1f", host->quiet.interval.change_pct);
    note_with(note, "busy_pct", "%+.1f", host->busy.interval.change_pct);
    note_with(note, "busy_pairs", "%zu", host->busy.pairs);
    note_with(note, "pairs", "%zu", host->quiet.pairs + host->busy.pairs);
    return note_with(note, "slowdown_pct", "%.0f", host->slowdown_pct);
}

static void annotate_workload(struct workload_findings *workload, const struct findings *findings)
{
    if (workload->left_out) {
        notes_add(&workload->notes, note_copy(findings_primary(workload, 1)->reason));
        return;
    }
    for (size_t side = 1; side < findings->side_count; side++) {
        const struct comparison *primary = findings_primary(workload, side);
        for (size_t i = 0; i < workload->sides[side].doubts.count; i++)
            notes_add(&workload->notes, note_copy(&workload->sides[side].doubts.items[i]));
        if (workload->sides[side].host.depends)
            notes_add(&workload->notes,
                      host_note(&workload->sides[side].host, findings_label(findings, side)));
        if (note_is(primary->reason, CODE_HAS_ZEROS))
            notes_add(&workload->notes, NOTE(CODE_HAS_ZEROS, "metric", primary->metric));
        if (workload->record->unpaired && isnan(primary->figure.interval.low_pct))
            notes_add(&workload->notes, NOTE(CODE_TOO_FEW_RUNS));
        if (workload->record->unpaired && estimate_is_stuck(&primary->figure.estimate))
            notes_add(&workload->notes, NOTE(CODE_ROUNDED));
    }
    note_method(workload, &findings->study->plan);
    note_cold_misses(&workload->notes, workload->record);
}

static void annotate_target(struct target_findings *target)
{
    const struct build_record *builds = target->record->builds;
    for (size_t i = 0; i < target->record->damaged_files.count &&
                       !note_is(target->record->failure, CODE_FILE_DAMAGED);
         i++)
        notes_add(&target->notes,
                  NOTE(CODE_FILE_DAMAGED, "file", target->record->damaged_files.items[i]));
    if (target_stale_source(target->record))
        notes_add(&target->notes, note_copy(target_stale_source(target->record)));
    if (!target->record->build_count)
        return;
    AUTO_FREE char *exempt = strlist_join(&builds[0].exempt_files, ", ");
    if (*exempt)
        notes_add(&target->notes, NOTE(CODE_EXEMPT_FILES, "files", exempt));
    const struct strlist *flags = &builds[0].own_frame_flags;
    if (flags->count)
        notes_add(&target->notes,
                  note_with(NOTE(CODE_OWN_FRAME_FLAG, "example", flags->items[0]),
                            flags->count == 1 ? "once" : "times", "%zu", flags->count));
    AUTO(strlist) counts = {0};
    for (size_t i = 0; i < target->record->build_count; i++) {
        if (builds[i].profiled_functions)
            strlist_take(&counts, xasprintf("%" PRIu64 " under '%s'", builds[i].profiled_functions,
                                            builds[i].variant));
        if (!target->compilers_differ && !text_equal(builds[i].compiler, builds[0].compiler))
            target->compilers_differ =
                NOTE(CODE_COMPILERS_DIFFER, "baseline", builds[0].variant, "baseline_compiler",
                     builds[0].compiler, "side", builds[i].variant, "compiler", builds[i].compiler);
    }
    AUTO_FREE char *list = strlist_join(&counts, ", ");
    if (counts.count)
        notes_add(&target->notes, NOTE(CODE_PROFILED_FUNCTIONS, "counts", list));
}

static void advise(struct findings *findings, size_t side)
{
    AUTO(strlist) needs = {0};
    for (size_t w = 0; w < findings->workload_count; w++) {
        double more = findings_primary(&findings->workloads[w], side)->figure.more_pairs;
        if (!isnan(more))
            strlist_take(&needs, xasprintf("%s %.0f", findings->workloads[w].label, more));
    }
    AUTO_FREE char *list = strlist_join(&needs, ", ");
    bool paired = origin_rules_of(&findings->study->plan)->paired;
    if (needs.count)
        notes_add(&findings->advice, NOTE(CODE_MORE_PAIRS, paired ? "side" : "unpaired_side",
                                          findings_label(findings, side), "counts", list));
}

void annotate_findings(struct findings *findings)
{
    for (size_t w = 0; w < findings->workload_count; w++)
        annotate_workload(&findings->workloads[w], findings);
    for (size_t t = 0; t < findings->target_count; t++) {
        annotate_target(&findings->targets[t]);
        if (!findings->warning)
            findings->warning = findings->targets[t].compilers_differ;
    }
    for (size_t side = 1; side < findings->side_count; side++)
        advise(findings, side);
    size_t comparisons = plan_comparisons(&findings->study->plan);
    if (comparisons > 1)
        notes_add(&findings->notes,
                  note_with(NOTE(CODE_INTERVALS_WIDENED), "comparisons", "%zu", comparisons));
}
