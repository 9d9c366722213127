/* How a long operation reports its progress to the command line, which alone prints. */
#pragma once

#include "analysis/base/mem.h"

/* Any of the functions may be NULL. */
struct observer {
    void (*note)(void *context, const char *text);   /* an event that deserves its own line */
    void (*status)(void *context, const char *text); /* the present state, replacing the last */
    void (*wait)(void *context, const char *text);   /* why nothing will happen for a while */
    void *context;
    struct phase_clock *phases; /* what the time is spent on; may be NULL. See phase_clock.h */
};

enum observer_message { OBSERVER_NOTE, OBSERVER_STATUS, OBSERVER_WAIT };

/* Formats a message and hands it to the function of that @kind. A NULL @observer drops it. */
void observer_tell(const struct observer *observer, enum observer_message kind, const char *format,
                   ...) PRINTF_LIKE(3, 4);
#define observer_note(observer, ...) observer_tell((observer), OBSERVER_NOTE, __VA_ARGS__)
#define observer_status(observer, ...) observer_tell((observer), OBSERVER_STATUS, __VA_ARGS__)
#define observer_wait(observer, ...) observer_tell((observer), OBSERVER_WAIT, __VA_ARGS__)
/* Shows the status of a @step that began @elapsed_s ago, with an estimate of the time left. The
 * step has done about this @share of its work (0 to 1), and took @working_s for that. */
void observer_progress(const struct observer *observer, const char *step, double elapsed_s,
                       double working_s, double share);
