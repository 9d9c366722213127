#include "harness/host/host.h"

#include "analysis/base/text.h"
#include "harness/host/cgroup.h"
#include "harness/host/condition.h"
#include "harness/host/cpus.h"
#include "harness/host/machine.h"
#include "harness/process/interrupt.h"

static struct core_kinds read_kinds(void)
{
    return core_kinds_read("", core_kinds_ask_amd);
}

static double read_quota(void)
{
    return cgroup_cpu_quota("");
}

const struct host host_linux = {
    .now_s = interrupt_awake_seconds,
    .describe = machine_describe,
    .available_kib = machine_available_kib,
    .candidates = cpus_candidates,
    .check_cpus = cpus_check,
    .claim = claim_exclusive,
    .claim_more = claim_more,
    claim_is_wanted,
    .core_of = cores_find,
    .kinds = read_kinds,
    .cpu_quota = read_quota,
};

static bool is_kind_of(const struct core_kind *kind, const struct machine *machine)
{
    return text_equal(kind->model, machine->cpu_model) &&
           text_equal(kind->name, machine->core_kind);
}

/* Returns the @study's kind if one of @cpus is of it, and otherwise their fastest kind, or NULL. */
static const struct core_kind *choose_kind(const struct core_kinds *kinds, const cpu_set_t *cpus,
                                           const struct machine *study)
{
    const struct core_kind *chosen = NULL;
    for (size_t i = 0; i < kinds->count; i++)
        if (cpus_overlap(&kinds->items[i].cpus, cpus) &&
            (!chosen || (study && is_kind_of(&kinds->items[i], study))))
            chosen = &kinds->items[i];
    return chosen;
}

void host_describe(const struct host *host, struct machine *machine, const char *list,
                   const struct machine *study)
{
    host->describe(machine);
    AUTO(core_kinds) kinds = host->kinds();
    cpu_set_t cpus = host->candidates(list);
    const struct core_kind *kind = choose_kind(&kinds, &cpus, study);
    if (!kind)
        return;
    string_replace(&machine->cpu_model, xstrdup(kind->model));
    machine->core_kind = xstrdup(kind->name);
    AUTO_FREE char *all = core_kinds_format(&kinds);
    condition_add(machine, "kinds of core", all, NULL);
}

bool host_choose_cpus(const struct host *host, cpu_set_t *cpus, const char *list,
                      const struct machine *study, struct error *err)
{
    AUTO(core_kinds) kinds = host->kinds();
    *cpus = host->candidates(list);
    const struct core_kind *kind = choose_kind(&kinds, cpus, study);
    if (!kind)
        return true;
    AUTO_FREE char *all = core_kinds_format(&kinds);
    for (size_t i = 0; list && i < kinds.count; i++)
        if (&kinds.items[i] != kind && cpus_overlap(&kinds.items[i].cpus, cpus))
            return error_set(err,
                             "--cpus %s mixes kinds of core, on which the cost differs. Choose "
                             "from one kind (%s)",
                             list, all);
    if (study && !is_kind_of(kind, study))
        return error_set(err,
                         "this process may no longer use the study's kind of core (%s). Allow it "
                         "those CPUs again, and go on with --resume",
                         all);
    /* A listed CPU that the machine lacks stays, so that the user is told of it. */
    if (!list)
        CPU_AND(cpus, cpus, &kind->cpus);
    return true;
}

bool host_point_to_kinds(const struct host *host, struct error *err)
{
    AUTO(core_kinds) kinds = host->kinds();
    AUTO_FREE char *all = core_kinds_format(&kinds);
    return kinds.count &&
           error_set(err,
                     "%s. A study keeps to one kind of core, and --cpus can choose another (%s)",
                     err->text, all);
}
