/* Sees where the sandbox keeps a process from a file, a device or a descriptor that the system
 * would have let it use, and notes that as a refusal. */
#pragma once

#include "harness/exec/refusals.h"
#include "harness/ptrace/tracee.h"
#include "harness/sandbox/view.h"

/* Returns whether it wants to see the @call of @pid return. */
bool refused_files_before_call(struct refusals *refusals, const struct view *view, pid_t pid,
                               const struct call *call);
void refused_files_after_call(struct refusals *refusals, pid_t pid, const struct call *call);
