/* Ctrl-C, SIGTERM and SIGHUP, as a flag that long operations poll. */
#pragma once

#include "analysis/base/error.h"

/* Makes those signals set the flag, and makes blocking calls fail with EINTR. A signal that lands
 * just before such a call does not end it, so a long wait must time out and check the flag. */
void interrupt_catch(void);
/* Reads a monotonic clock that stands still between Ctrl-Z and `fg`, for time limits. */
double interrupt_awake_seconds(void);
/* The signal that arrived, or 0. */
int interrupt_signal(void);
/* Clears the flag, for an operation that the user ends with Ctrl-C as a matter of course. */
void interrupt_forget(void);
/* Fails if a signal has arrived. */
bool interrupt_check(struct error *err);
/* Sleeps briefly, for loops that wait on a lock. Fails if a signal has arrived. */
bool interrupt_nap(struct error *err);
/* Gives a forked child the default handling of every signal, with none blocked. */
void interrupt_reset(void);
