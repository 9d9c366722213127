/* One job, as the runner's process carries it out. */
#pragma once

#include <sys/types.h>

#include "harness/exec/job.h"

/* Leaves no process behind. It gives up once @socket is readable, and calls @announce for each held
 * launch if the job asks for that. */
void job_perform(const struct job *job, struct reply *reply, int socket,
                 bool (*announce)(int socket, pid_t pid));
