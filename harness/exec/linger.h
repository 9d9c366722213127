/* The processes that outlive a run's first. Their work is part of the run, and their idling is not.
 *
 * What idles for 0.25 s is killed. So is what is still at work after ten times the first's time,
 * and at least 2 s. */
#pragma once

#include "harness/exec/child.h"

/* For a @child whose first process has ended: lets it go on while others are at work. */
void linger_review(struct child *child);
