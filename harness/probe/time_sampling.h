/* Samples each side, and stores who made the code in which its time goes, and which functions are
 * hot. The samples are taken during the traced run. The sides run once more only if that run was
 * too short, or cannot stand for a plain one (see traced_run_plain_cpu_s()). */
#pragma once

#include "harness/probe/probe.h"

/* It starts zeroed, and must not move. Its members are private. */
struct time_sampling {
    struct job_sampler job;
    struct side_sampler *sides;
    size_t count;
};

/* Returns the sampler for the traced pair, or NULL if its samples could be of no use. */
struct job_sampler *time_sampling_join_trace(struct time_sampling *run,
                                             const struct probes *probes);
/* Call it once the pair with the reply @traced has been recorded and judged. It fails with a note
 * if a further run does, or if the samples make the comparison invalid. */
bool time_sampling_finish(struct time_sampling *run, struct probes *probes,
                          const struct reply *traced, struct error *err);
void time_sampling_release(struct time_sampling *run);
