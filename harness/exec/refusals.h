/* What the sandbox refused a traced run that the system would have allowed it. This is how fpab
 * tells a command that the sandbox broke from one that fails by itself. docs/safety.md lists what
 * the sandbox refuses. */
#pragma once

#include <sys/types.h>

#include "analysis/study/note.h"

/* Zero-initialised is none. */
struct refusals {
    struct refusal *items;
    size_t count;
    struct strlist own_addresses; /* on which the run's own servers were found */
};

/* The thread @pid was refused what the @note says. Takes that over. Each process keeps its last
 * refusal of each code. */
void refusals_add(struct refusals *refusals, pid_t pid, struct note *note);
/* The run has a server of its own at @address. A script may have tried that before it listened, at
 * an address that the system has too, so those attempts no longer count. */
void refusals_withdraw(struct refusals *refusals, const char *address);
/* The process @pid has failed, perhaps unseen in a pipeline. */
void refusals_note_failure(struct refusals *refusals, pid_t pid);

/* Whether a process that was refused something has failed. */
bool refusals_ended_a_process(const struct refusals *refusals);
/* The one that best explains a failure, or NULL if nothing was refused. */
const struct note *refusals_cause(const struct refusals *refusals);
/* For a run that succeeded all the same: adds a warning for each of the first few. */
void refusals_warn(const struct refusals *refusals, struct notes *warnings);
void refusals_release(struct refusals *refusals);
