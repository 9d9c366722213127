/* How a function reports that it failed. A function that takes a struct error returns false on
 * failure and fills the error. Its callers add context, and only the command line prints the
 * text.
 *
 * Some failures concern only one target or workload, and the study goes on without it. Such an
 * error also carries a note with a reason code: see note_fail() in analysis/study/note.h. */
#pragma once

#include "analysis/base/mem.h"

struct error {
    char text[4096];   /* what failed, on what, why, and what to try */
    struct note *note; /* NULL unless note_fail() set it; whoever handles the error owns it */
};

void error_format(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_format_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_format_context(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

static inline bool error_false(void)
{
    return false;
}

/* Each yields false, so that a failing function can `return error_set(...)`. */
#define error_set(...) (error_format(__VA_ARGS__), error_false())
/* Ends the message with the meaning of errno. */
#define error_errno(...) (error_format_errno(__VA_ARGS__), error_false())
/* Puts "CONTEXT: " before the message. */
#define error_context(...) (error_format_context(__VA_ARGS__), error_false())
