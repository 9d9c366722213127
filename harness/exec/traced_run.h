/* What a run under JOB_TRACE records in its outcome: the files that it maps as code, reads, lists
 * or writes, however briefly, and whether it reads its CPU clock. Meanwhile this fills the run's
 * private home, and notes what its sandbox refuses. None of this happens in a timed run. */
#pragma once

#include "harness/exec/child.h"

/* Looks at the stopped @task, whose call has been read.
 * Returns whether it must stop again when its call returns. */
bool traced_run_note_stop(struct watched_task *task, enum tracee_stop stop);
/* In a sandbox, notes a failure of the process @task that the run's exit status may hide. */
void traced_run_note_end(const struct watched_task *task, int wait_status);
/* Looks at the run's processes through /proc, for where ptrace is refused. This can miss a file
 * that is mapped or open only for a moment. */
void traced_run_poll(struct child *child);
/* Returns the CPU time that a traced run would have had without the trace, if samples
 * of that run can stand for those of a plain one. Otherwise it returns NaN: the stops have added
 * too much, a server has served at another pace, or the run has left files for later runs to find.
 * The @outcome must be that of a success. */
double traced_run_plain_cpu_s(const struct outcome *outcome);
