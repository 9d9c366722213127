/* The processes that outlive a run's first. Their work is part of the run, and their idling is not.
 */
#pragma once

#include "harness/exec/child.h"

/* For a @child whose first process has ended: lets it go on while others are at work. */
void linger_review(struct child *child);
