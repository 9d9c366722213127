#include "analysis/report/threats.h"

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/findings/cost.h"

enum { MAX_NAMED = 8 };

static bool is_unfinished(const struct workload_record *workload)
{
    return workload->state != WORKLOAD_DONE;
}

static bool is_unproven(const struct workload_record *workload)
{
    return workload->series.count && workload->proof == PROOF_UNPROVEN;
}

static bool has_one_layout(const struct workload_record *workload)
{
    return workload->single_layout != NULL;
}

static bool is_on_stock_libc(const struct workload_record *workload)
{
    for (size_t i = 0; workload->side_count && i < workload->sides[0].object_count; i++)
        if (!workload->sides[0].objects[i].rebuilt &&
            text_starts_with(path_base(workload->sides[0].objects[i].path), "libc.so"))
            return true;
    return false;
}

static bool is_unpaired(const struct workload_record *workload)
{
    return workload->unpaired;
}

static bool is_sequential(const struct workload_record *workload)
{
    return workload->schedule == SCHEDULE_SEQUENTIAL && !workload->unpaired;
}

static bool is_extended(const struct workload_record *workload)
{
    return workload->doublings > 0;
}

static bool is_mostly_elsewhere(const struct workload_record *workload)
{
    return workload->profile && cost_rebuilt_pct(workload->profile) < MIN_REBUILT_PCT;
}

static bool is_unprofiled(const struct workload_record *workload)
{
    return !workload->profile;
}

static const struct {
    bool (*applies)(const struct workload_record *workload); /* NULL: to those left out */
    const char *text;
} kinds[] = {
    {NULL, "Failed or invalid workloads are left out of every mean, and may differ from the rest"},
    {is_unfinished, "The study is unfinished"},
    {is_unproven, "It is not proven that the variants differ in their frame pointers"},
    {has_one_layout, "On a single layout, the luck of the link can outweigh the flag"},
    {is_on_stock_libc,
     "The system's own libc was used, so the cost of rebuilding it is not included"},
    {is_unpaired, "Imported samples are unpaired: whatever changed on the machine between the two "
                  "sets looks like an effect"},
    {is_sequential,
     "Sequential pairs are exposed to the machine's noise, and have wider intervals"},
    {is_extended, "Pairs were added after the result had been seen, which only the decisions' "
                  "intervals allow for"},
    {is_mostly_elsewhere,
     "Under half of the time is spent in rebuilt code, which dilutes the overhead"},
    {is_unprofiled,
     "Without a profile, the benefit and the share of time in rebuilt code are unknown"},
};

static void add_kind(struct strlist *threats, const struct study *study, size_t kind)
{
    AUTO(strlist) names = {0};
    size_t hits = 0, total = 0;
    for (size_t t = 0; t < study->target_count; t++)
        for (size_t w = 0; w < study->targets[t].workload_count; w++, total++) {
            const struct workload_record *workload = &study->targets[t].workloads[w];
            bool left_out = workload_is_left_out(workload, &study->targets[t]);
            if ((kinds[kind].applies ? !left_out && kinds[kind].applies(workload) : left_out) &&
                hits++ < MAX_NAMED)
                strlist_take(&names, xasprintf("%s/%s", study->targets[t].name, workload->name));
        }
    if (hits > MAX_NAMED)
        strlist_take(&names, xasprintf("and %zu more", hits - MAX_NAMED));
    AUTO_FREE char *list = strlist_join(&names, ", ");
    if (hits)
        strlist_take(threats, xasprintf("%s (%s).", kinds[kind].text,
                                        hits == total ? "all workloads" : list));
}

static void add_conditions(struct strlist *threats, const struct machine *machine, bool in_full)
{
    AUTO(strlist) others = {0};
    for (size_t i = 0; i < machine->condition_count; i++) {
        const struct condition *condition = &machine->conditions[i];
        if (!condition->remedy || text_equal(condition->name, "missing tools"))
            continue;
        if (text_equal(condition->name, "virtual machine"))
            strlist_add_unique(threats,
                               "The machine is virtual. What its neighbours do can change the "
                               "cost itself, which no interval covers.");
        else if (text_equal(condition->name, "hardware counters"))
            strlist_add_unique(
                threats,
                "There was no PMU, so times are not backed by counts of cycles or cache misses.");
        else
            strlist_take(&others, xasprintf("%s: %s", condition->name, condition->value));
    }
    AUTO_FREE char *list = strlist_join(&others, "; ");
    if (others.count && in_full)
        strlist_take(threats,
                     xasprintf("The machine was not ideal when the study began (%s).", list));
}

void threats_collect(struct strlist *threats, const struct study *study)
{
    strlist_add(threats, "The figures hold for this processor, this compiler and these workloads. "
                         "The packages are no random sample of a distribution.");
    AUTO(strlist) machines = {0};
    AUTO(strlist) models = {0};
    for (size_t t = 0; t < study->target_count; t++) {
        const struct machine *machine = target_machine(study, &study->targets[t]);
        if (!machine->id || strlist_has(&machines, machine->id))
            continue;
        strlist_add(&machines, machine->id);
        strlist_add_unique(&models, machine->cpu_model ? machine->cpu_model : "unknown");
        add_conditions(threats, machine, machines.count == 1);
    }
    if (machines.count > 1)
        strlist_take(
            threats,
            xasprintf("The packages were measured on %zu machines, each on one. %s", machines.count,
                      models.count > 1 ? "Their processors differ, and the overall mean mixes them."
                                       : "They have the same processor."));
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        add_kind(threats, study, kind);
}
