/* Ctrl-C, SIGTERM and SIGHUP, as a flag that long operations poll. */
#pragma once

#include "analysis/base/error.h"

/* From now on those signals set the flag and make blocking calls fail with EINTR. One that lands
 * just before such a call does not, so a long wait needs a timeout and a look at the flag. */
void interrupt_catch(void);
/* A clock that stands still between Ctrl-Z and `fg`, for time limits. */
double interrupt_awake_seconds(void);
/* The signal that arrived, or 0. */
int interrupt_signal(void);
/* For an operation that a signal ends in good order: goes on as if none had arrived. */
void interrupt_forget(void);
/* Fails if a signal has arrived. */
bool interrupt_check(struct error *err);
/* Sleeps briefly, for loops that wait on a lock. Fails if a signal has arrived. */
bool interrupt_nap(struct error *err);
/* For a forked child: default handling of every signal, and none blocked. */
void interrupt_reset(void);
