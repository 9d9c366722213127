/* Sees where a process in a sandbox without the network tries to reach the network, a running
 * server or another process, and notes that as a refusal. */
#pragma once

#include "harness/exec/refusals.h"
#include "harness/ptrace/tracee.h"

/* Returns whether it wants to see the @call of @pid return. It kills @pid if that is about to
 * signal or change a process outside the sandbox. */
bool refused_servers_before_call(struct refusals *refusals, pid_t pid, const struct call *call);
void refused_servers_after_call(struct refusals *refusals, pid_t pid, const struct call *call);
