/* A live audit: samples the stacks of a command, a running process or the whole system. It reads
 * the kernel's samples and /proc, and never stops or changes a process that it did not start. */
#pragma once

#include "analysis/audit/stacks.h"
#include "harness/process/observer.h"

/* Fills @stacks, in which the caller has set the subject, stack_bytes, and the frequency (0 for the
 * default). Sampling ends when the subject does, at @time_limit_s, or at an interrupt, which is no
 * error. If a permission is lacking, the error names it. */
bool live_audit(struct stacks *stacks, double time_limit_s, const struct observer *observer,
                struct error *err);
