/* A live audit. It reads the kernel's samples and /proc, and never stops or changes a process. */
#pragma once

#include "analysis/audit/stacks.h"
#include "harness/process/observer.h"

/* @stacks names its subject and its stack_bytes, and its frequency unless that is 0. Sampling ends
 * with the subject, at @time_limit_s, or at an interrupt, which is no error. */
bool live_audit(struct stacks *stacks, double time_limit_s, const struct observer *observer,
                struct error *err);
