#include "harness/measure/give_way.h"

#include <sys/param.h>

#include "harness/host/cpus.h"

bool give_way_is_due(const struct claim *claim, const struct stages *stages)
{
    const struct session *session = stages->trial.session;
    return session->study.plan.auto_lanes && stages->runner.use.most > 1 &&
           session->platform->host->claim_is_wanted(claim);
}

static void add_cpus(cpu_set_t *cpus, const char *list)
{
    cpu_set_t listed;
    if (list && cpus_parse(&listed, list))
        CPU_OR(cpus, cpus, &listed);
}

void give_way_unused(struct claim *claim, const struct stages *workloads, size_t count)
{
    cpu_set_t needed = {0};
    for (const struct stages *stages = workloads; stages < workloads + count; stages++)
        for (size_t lane = 0; stages_will_run(stages) && lane < stages->runner.use.most; lane++) {
            add_cpus(&needed, stages->setup.lane_cpus[lane].own);
            add_cpus(&needed, stages->setup.lane_cpus[lane].client);
        }
    claim_shrink(claim, &needed);
}

void give_way(struct claim *claim, struct stages *workloads, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct lane_use *use = &workloads[i].runner.use;
        use->most = MAX(use->most / 2, 1);
        use->count = MIN(use->count, use->most);
    }
    give_way_unused(claim, workloads, count);
}
