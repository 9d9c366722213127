#include "analysis/findings/threats.h"

#include "analysis/base/file.h"
#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/pooled/replicates.h"
#include "analysis/proof/time_proof.h"
#include "analysis/study/codes.h"
#include "analysis/study/processor.h"

enum { MAX_NAMED = 8 };

static bool is_unfinished(const struct workload_findings *workload)
{
    return workload->record->state != WORKLOAD_DONE;
}

static bool is_unproven(const struct workload_findings *workload)
{
    return workload->record->series.count && workload->proof.status == PROOF_UNPROVEN;
}

static bool has_one_layout(const struct workload_findings *workload)
{
    return workload->record->single_layout != NULL;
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

static bool is_unpaired(const struct workload_findings *workload)
{
    return workload->record->unpaired;
}

static bool is_sequential(const struct workload_findings *workload)
{
    return workload->record->schedule == SCHEDULE_SEQUENTIAL && !workload->record->unpaired;
}

static bool is_extended(const struct workload_findings *workload)
{
    return workload->record->doublings > 0;
}

static bool is_mostly_elsewhere(const struct workload_findings *workload)
{
    return workload->rebuilt_pct < LOW_REBUILT_PCT;
}

static bool has_weak_proof(const struct workload_findings *workload)
{
    return workload->weak_proof;
}

static bool depends_on_host(const struct workload_findings *workload)
{
    for (size_t i = 0; i < workload->notes.count; i++)
        if (note_is(&workload->notes.items[i], CODE_DEPENDS_ON_HOST) ||
            note_is(workload->notes.items[i].cause, CODE_DEPENDS_ON_HOST))
            return true;
    return false;
}

static bool is_unprofiled(const struct workload_findings *workload)
{
    return !workload->profile;
}

static const struct kind {
    const char *code;
    bool (*applies)(const struct workload_findings *workload); /* NULL: to those left out */
} kinds[] = {
    {CODE_LEFT_OUT, NULL},
    {CODE_UNFINISHED, is_unfinished},
    {CODE_UNPROVEN, is_unproven},
    {CODE_PROOF_WEAKER, has_weak_proof},
    {CODE_SINGLE_LAYOUT, has_one_layout},
    {CODE_SYSTEM_LIBC, is_on_system_libc},
    {CODE_UNPAIRED, is_unpaired},
    {CODE_SEQUENTIAL, is_sequential},
    {CODE_EXTENDED, is_extended},
    {CODE_DEPENDS_ON_HOST, depends_on_host},
    {CODE_LITTLE_REBUILT, is_mostly_elsewhere},
    {CODE_UNPROFILED, is_unprofiled},
};

static void add_kind(struct findings *findings, const struct kind *kind)
{
    AUTO(strlist) names = {0};
    for (size_t w = 0; w < findings->workload_count; w++) {
        const struct workload_findings *workload = &findings->workloads[w];
        if (kind->applies ? !workload->left_out && kind->applies(workload) : workload->left_out)
            strlist_add(&names, workload->label);
    }
    AUTO_FREE char *list = strlist_join_some(&names, MAX_NAMED);
    if (names.count)
        notes_add(&findings->threats,
                  NOTE(kind->code, "workloads",
                       names.count == findings->workload_count ? "all workloads" : list));
}

static void add_conditions(struct notes *threats, const struct machine *machine, bool in_full)
{
    AUTO(strlist) others = {0};
    for (size_t i = 0; i < machine->condition_count; i++) {
        const struct condition *condition = &machine->conditions[i];
        if (!condition->remedy || text_equal(condition->name, CONDITION_TOOLS))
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

static void add_setting(struct findings *findings)
{
    const struct study *study = findings->study;
    notes_add(&findings->threats, NOTE(CODE_ONE_SETTING));
    AUTO(index) seen = {0};
    AUTO(strlist) models = {0};
    size_t machines = 0;
    for (size_t t = 0; t < study->target_count; t++) {
        const struct machine *machine = target_machine(study, &study->targets[t]);
        if (!machine->id || index_set(&seen, machine->id, t) != NOT_INDEXED)
            continue;
        strlist_add_unique(&models, text_or_unknown(machine->cpu_model));
        add_conditions(&findings->threats, machine, ++machines == 1);
    }
    if (machines > 1)
        notes_add(&findings->threats, note_with(NOTE(models.count > 1 ? CODE_SEVERAL_PROCESSORS
                                                                      : CODE_SEVERAL_MACHINES),
                                                "machines", "%zu", machines));
}

static void add_settings(struct findings *findings)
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
        add_conditions(&findings->threats, &findings->replicates->sittings[i].study.machine, false);
}

void threats_find(struct findings *findings)
{
    (findings->replicates ? add_settings : add_setting)(findings);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        add_kind(findings, &kinds[i]);
}
