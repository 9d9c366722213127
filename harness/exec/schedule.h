/* The ways to run held children. Each returns false if @abandon became readable, and stops at
 * the first child that fails, unless they are servers. */
#pragma once

#include "harness/exec/child.h"

/* Lets @child run undisturbed to its end. */
bool schedule_alone(struct child *child, int abandon);
/* The children take turns on the CPU, so that all feel the same machine. */
bool schedule_lockstep(struct child *children, const struct job *job, int abandon);
/* Lets @child run to its end, as JOB_PAUSED says. */
bool schedule_with_pauses(struct child *child, int abandon);
