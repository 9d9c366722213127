/* Tells the user which other fpab this one is waiting for, for as long as the wait lasts. */
#pragma once

#include "analysis/base/error.h"
#include "harness/process/notice.h"
#include "harness/process/observer.h"

/* One wait. The caller sets @observer, which may be NULL, and zeroes the rest. */
struct waiting {
    const struct observer *observer;
    double started_s;
    double due_s; /* how far into the wait the next message is due */
    bool told;
};

/* Call this each time that the lock is found taken. Returns whether to call waiting_tell() now. */
bool waiting_is_due(struct waiting *waiting);
/* Says that another fpab is @doing something, such as "using CPU 1", and names the @others. */
void waiting_tell(struct waiting *waiting, const char *doing, const struct notices *others);
/* Naps like interrupt_nap(), and counts that time as waiting. */
bool waiting_nap(const struct waiting *waiting, struct error *err);
/* Returns a new phrase for the first few @others, such as ": process 12 (fpab run), measuring for
 * 2:05", or an empty one for none. Of a command line it shows only the name of fpab's command,
 * because the rest may hold secrets. */
char *waiting_describe(const struct notices *others);
