/* What a live audit samples: a command that it starts, a running process, or the whole system. */
#pragma once

#include "analysis/audit/stacks.h"
#include "harness/profile/sampler.h"

struct subject {
    struct stacks *stacks; /* says which, and takes how a command ended */
    pid_t child;           /* the command while it runs, or 0 */
    int wakes;             /* readable when subject_has_ended() has work to do; may be -1 */
};

#define SUBJECT_INIT(of)                                                                           \
    {                                                                                              \
        .stacks = (of), .wakes = -1                                                                \
    }

/* Opens @sampler on it. The error names the permission that is lacking, if that is why. */
bool subject_start(struct subject *subject, struct sampler *sampler, struct sampling sampling,
                   size_t ring_bytes, const cpu_set_t *cpus, struct error *err);
bool subject_has_ended(struct subject *subject);
/* Ends a command that still runs. Any other process is left as it is. */
void subject_release(struct subject *subject);
