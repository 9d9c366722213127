/* Finds out which files a process tree maps as code or looks at, however briefly, and whether it
 * watches its CPU time. It all goes into the child's outcome. */
#pragma once

#include "harness/exec/tracer.h"

/* Returns whether it wants to see @task's call return. */
bool trace_note_stop(struct task *task, enum tracee_stop stop);
/* The process @task has ended with that @wait_status. */
void trace_note_end(const struct task *task, int wait_status);
/* Where ptrace is refused. This can miss what is mapped or open only for a moment. */
void trace_poll(const struct child *child);
