/* The parts of a sandbox that are no mounts. They apply to a view that protects, and do nothing for
 * any other. */
#pragma once

#include "harness/sandbox/view.h"

/* Whether @view gets a network, and System V and POSIX queues, of its own. */
bool confine_has_own_network(const struct view *view);
/* Gives this process those, with a loopback interface. It must have made a mount namespace. */
bool confine_network(const struct view *view, struct error *err);
/* For a process that is in @view and about to run a workload. The workload then inherits no
 * descriptor beyond the standard three nor the session's keyring, and has no privilege that could
 * undo the view. From Linux 6.12 it cannot signal other processes either. It allocates nothing, and
 * sets errno on failure. */
bool confine_process(const struct view *view);
