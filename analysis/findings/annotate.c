#include "analysis/findings/annotate.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/base/file.h"
#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/proof/proof.h"
#include "analysis/study/codes.h"
#include "analysis/study/method.h"
#include "analysis/study/processor.h"

/* From this share of the time on, one hot loop doubles the error of a single layout. */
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
    bool has_layout_error = method_has_layout_error(plan, record);
    if (record->single_layout)
        notes_add(notes, note_because(
                             NOTE(CODE_SINGLE_LAYOUT, has_layout_error ? "included" : "apart", ""),
                             note_copy(record->single_layout)));
    double loop_pct = method_hot_loop_pct(record, 1);
    if (has_layout_error && loop_pct > NOTED_LOOP_PCT)
        notes_add(notes, note_with(NOTE(CODE_ONE_HOT_LOOP), "share_pct", "%.0f", loop_pct));
    if (record->schedule == SCHEDULE_SEQUENTIAL && record->schedule_reason)
        notes_add(notes, note_because(NOTE(CODE_SEQUENTIAL), note_copy(record->schedule_reason)));
    if (record->lanes == 1 && record->lanes_reason)
        notes_add(notes, note_because(NOTE(CODE_ONE_LANE), note_copy(record->lanes_reason)));
    if (record->stopped_by == STOP_TIME && !record->doublings)
        notes_add(notes, plan->pairs ? NOTE(CODE_PAIRS_NOT_REACHED)
                         : plan->goal == GOAL_DECISIONS || plan->change
                             ? NOTE(CODE_DECISION_NOT_REACHED)
                             : note_with(NOTE(CODE_PRECISION_NOT_REACHED), "precision_pct", "%g",
                                         plan->precision_pct));
    if (record->stopped_by == STOP_DECIDED && !record->doublings)
        notes_add(notes, NOTE(CODE_STOPPED_WHEN_DECIDED));
    notes_add_copies(notes, &record->warnings);
    note_absences(notes, record);
    if (record->doublings)
        notes_add(notes, NOTE(CODE_EXTENDED));
    if (workload->rebuilt_pct < LOW_REBUILT_PCT)
        notes_add(notes, time_little_rebuilt(record, workload->rebuilt_pct));
    notes_add(notes, time_framed_anyway(plan, record));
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

/* Unless the user has asked for so few pairs, a workload that ends without an interval has failed
 * to answer. */
static void note_missing_interval(struct workload_findings *workload, struct findings *findings)
{
    const struct workload_record *record = workload->record;
    const struct figure *figure = &findings_primary(workload, 1)->figure;
    if (record->unpaired || record->state != WORKLOAD_DONE || !figure->pairs ||
        figure_has_interval(figure))
        return;
    notes_add(&workload->notes, NOTE(CODE_NO_INTERVAL));
    findings->has_failures |= record->stopped_by == STOP_TIME;
}

static void annotate_workload(struct workload_findings *workload, struct findings *findings)
{
    if (workload->left_out) {
        notes_add(&workload->notes, note_copy(findings_primary(workload, 1)->reason));
        return;
    }
    for (size_t side = 1; side < findings->side_count; side++) {
        const struct comparison *primary = findings_primary(workload, side);
        notes_add_copies(&workload->notes, &workload->sides[side].caveats);
        if (workload->sides[side].host.depends)
            notes_add(&workload->notes,
                      host_note(&workload->sides[side].host, findings_label(findings, side)));
        if (note_is(primary->reason, CODE_HAS_ZEROS))
            notes_add(&workload->notes, NOTE(CODE_HAS_ZEROS, "metric", primary->metric));
        if (workload->record->unpaired && !figure_has_interval(&primary->figure))
            notes_add(&workload->notes, NOTE(CODE_TOO_FEW_RUNS));
        if (workload->record->unpaired && estimate_is_stuck(&primary->figure.estimate))
            notes_add(&workload->notes, NOTE(CODE_ROUNDED));
    }
    note_missing_interval(workload, findings);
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
    bool paired = method_of(&findings->study->plan)->paired;
    if (needs.count)
        notes_add(&findings->advice, NOTE(CODE_MORE_PAIRS, paired ? "side" : "unpaired_side",
                                          findings_label(findings, side), "counts", list));
}

static bool is_on_system_libc(const struct workload_findings *workload)
{
    const struct side_record *baseline = workload->record->sides;
    for (size_t i = 0; workload->record->side_count && i < baseline->object_count; i++)
        if (!baseline->objects[i].rebuilt &&
            text_starts_with(path_base(baseline->objects[i].path), "libc.so"))
            return true;
    return false;
}

static bool depends_on_host(const struct workload_findings *workload)
{
    for (size_t i = 0; i < workload->notes.count; i++)
        if (note_is(&workload->notes.items[i], CODE_DEPENDS_ON_HOST) ||
            note_is(workload->notes.items[i].cause, CODE_DEPENDS_ON_HOST))
            return true;
    return false;
}

void threats_add_workloads(struct findings *findings)
{
    enum { KINDS = 12, MAX_NAMED = 8 };
    const char *codes[KINDS] = {0};
    struct strlist names[KINDS] = {0};
    for (size_t w = 0; w < findings->workload_count; w++) {
        const struct workload_findings *workload = &findings->workloads[w];
        const struct workload_record *record = workload->record;
        const struct {
            const char *code;
            bool applies;
        } kinds[KINDS] = {
            {CODE_LEFT_OUT, workload->left_out},
            {CODE_UNFINISHED, record->state != WORKLOAD_DONE},
            {CODE_UNPROVEN, record->series.count && workload->proof.status == PROOF_UNPROVEN},
            {CODE_PROOF_WEAKER, workload->weak_proof},
            {CODE_SINGLE_LAYOUT, record->single_layout != NULL},
            {CODE_SYSTEM_LIBC, is_on_system_libc(workload)},
            {CODE_UNPAIRED, record->unpaired},
            {CODE_SEQUENTIAL, record->schedule == SCHEDULE_SEQUENTIAL && !record->unpaired},
            {CODE_EXTENDED, record->doublings > 0},
            {CODE_DEPENDS_ON_HOST, depends_on_host(workload)},
            {CODE_LITTLE_REBUILT, workload->rebuilt_pct < LOW_REBUILT_PCT},
            {CODE_UNPROFILED, !workload->profile},
        };
        /* A workload that is left out has no figure for the other kinds to threaten. */
        for (size_t i = 0; i < (workload->left_out ? 1 : KINDS); i++)
            if (kinds[i].applies) {
                codes[i] = kinds[i].code;
                strlist_add(&names[i], workload->label);
            }
    }
    for (size_t i = 0; i < KINDS; i++) {
        AUTO_FREE char *list = strlist_join_some(&names[i], MAX_NAMED);
        bool all = names[i].count == findings->workload_count;
        if (codes[i])
            notes_add(&findings->threats,
                      NOTE(codes[i], "workloads", all ? "all workloads" : list));
        strlist_release(&names[i]);
    }
}

void threats_add_machine(struct notes *threats, const struct machine *machine, bool in_full)
{
    AUTO(strlist) others = {0};
    for (size_t i = 0; i < machine->condition_count; i++) {
        const struct condition *condition = &machine->conditions[i];
        /* These two decide whether a package can be built, and leave its timing alone. */
        if (!condition->remedy || text_equal(condition->name, CONDITION_TOOLS) ||
            text_equal(condition->name, CONDITION_NAMESPACES))
            continue;
        if (text_equal(condition->name, CONDITION_VIRTUAL))
            notes_add(threats, NOTE(CODE_VIRTUAL_MACHINE));
        else if (text_equal(condition->name, CONDITION_PMU))
            notes_add(threats, NOTE(CODE_NO_PMU));
        else
            strlist_take(&others, xasprintf("%s: %s", condition->name, condition->value));
    }
    AUTO_FREE char *list = strlist_join(&others, "; ");
    if (others.count && in_full)
        notes_add(threats, NOTE(CODE_MACHINE_NOT_IDEAL, "conditions", list));
}

static void add_machine_threats(struct findings *findings)
{
    const struct study *study = findings->study;
    notes_add(&findings->threats, NOTE(CODE_ONE_SETTING));
    AUTO(index) seen = {0};
    AUTO(strlist) models = {0};
    size_t machines = 0;
    for (size_t t = 0; t < study->target_count; t++) {
        const struct machine *machine = target_machine(study, &study->targets[t]);
        AUTO_FREE char *model = processor_describe(machine);
        /* Shards on two kinds of core count as two machines. */
        AUTO_FREE char *key =
            xasprintf("%s %s", text_or_unknown(machine->id), text_or_unknown(machine->core_kind));
        if (!machine->id || index_set(&seen, key, t) != NOT_INDEXED)
            continue;
        strlist_add_unique(&models, text_or_unknown(model));
        threats_add_machine(&findings->threats, machine, ++machines == 1);
    }
    if (machines > 1)
        notes_add(&findings->threats, note_with(NOTE(models.count > 1 ? CODE_SEVERAL_PROCESSORS
                                                                      : CODE_SEVERAL_MACHINES),
                                                "machines", "%zu", machines));
}

static void mark_each(struct notes *notes)
{
    for (size_t i = 0; i < notes->count; i++)
        notes->items[i].for_measure = true;
}

/* Marks every note that may hold a remedy. Pooled findings copy the marks with the notes. */
static void mark_for_measure(struct workload_findings *workload, size_t sides)
{
    mark_each(&workload->notes);
    if (workload->proof.reason)
        workload->proof.reason->for_measure = true;
    for (struct side_findings *side = workload->sides; side < workload->sides + sides; side++) {
        mark_each(&side->caveats);
        for (size_t i = 0; i < side->metric_count; i++)
            if (side->metrics[i].reason)
                side->metrics[i].reason->for_measure = true;
    }
}

void annotate_findings(struct findings *findings)
{
    for (size_t w = 0; w < findings->workload_count; w++) {
        annotate_workload(&findings->workloads[w], findings);
        if (findings->study->plan.by_measure)
            mark_for_measure(&findings->workloads[w], findings->side_count);
    }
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
    add_machine_threats(findings);
    threats_add_workloads(findings);
}
