/* Gives held children the CPU until they end. This is the timed path: what happens here during a
 * turn takes from the CPU that is being measured. */
#pragma once

#include "harness/exec/child.h"

/* In lockstep, @children is an array of all the job's children, which take turns until all have
 * ended. One child's failure ends that early, unless they are servers. In any other mode this runs
 * only the one child that @children points to. Returns false only if the descriptor @abandon became
 * readable.
 *
 * Processes that outlive a child's first one are part of its run while they work. They are killed
 * once they have idled for the job's grace_s, or if they still work after ten times the first one's
 * time and at least 2 s. */
bool turns_run(struct child *children, int abandon);
/* Kills and reaps whatever is left of @child. */
void turns_end(struct child *child);
