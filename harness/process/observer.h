/* How long operations tell the command line what they are doing. */
#pragma once

#include "analysis/base/mem.h"

struct observer {
    /* An event worth a line of its own. */
    void (*note)(void *context, const char *text);
    /* The present state, which replaces the last one. */
    void (*status)(void *context, const char *text);
    /* Why nothing happens for a while, which is worth a line too. */
    void (*wait)(void *context, const char *text);
    void *context;
};

/* All accept a NULL @observer. */
void observer_note(const struct observer *observer, const char *format, ...) PRINTF_LIKE(2, 3);
void observer_wait(const struct observer *observer, const char *format, ...) PRINTF_LIKE(2, 3);
void observer_status(const struct observer *observer, const char *format, ...) PRINTF_LIKE(2, 3);
/* The status of a step that has taken @elapsed_s, and has done about this @share of its work in the
 * last @working_s of that. */
void observer_progress(const struct observer *observer, const char *step, double elapsed_s,
                       double working_s, double share);
