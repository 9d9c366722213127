#include "harness/measure/stages.h"

#include <stdlib.h>

void stages_init(struct stages *stages, struct session *session, struct target_record *target,
                 struct sides *sides, size_t workload)
{
    *stages = (struct stages){
        .trial = {session, target, sides, sides->count, workload,
                  &sides->target->workloads[workload], &target->workloads[workload],
                  xasprintf("%s/%s", target->name, target->workloads[workload].name)},
        .setup.trial = &stages->trial,
        .probes = {&stages->trial, &stages->runner, &stages->judge, .pair_variance = NAN},
        .judge.setup = &stages->setup};
    stages->runner = pair_runner_for(&stages->setup);
}

void stages_release(struct stages *stages)
{
    probes_drop_early(&stages->probes, 0);
    free(stages->probes.early);
    turn_choice_release(&stages->probes.turns);
    note_replace(&stages->probes.traced.shares, NULL);
    judge_release(&stages->judge);
    pair_runner_release(&stages->runner);
    setup_release(&stages->setup);
    free(stages->trial.label);
}
