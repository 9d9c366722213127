/* A failure's message: what failed, on what, why, and what to try. */
#pragma once

#include "analysis/base/mem.h"

struct error {
    char text[4096];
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
