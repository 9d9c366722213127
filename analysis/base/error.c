#include "analysis/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Goes through a copy, because the arguments may point into the old message. */
static PRINTF_LIKE(3, 0) void compose(struct error *err, const char *cause, const char *format,
                                      va_list args)
{
    struct error next;
    next.note = NULL;
    vsnprintf(next.text, sizeof(next.text), format, args);
    size_t length = strlen(next.text);
    if (cause)
        snprintf(next.text + length, sizeof(next.text) - length, ": %s", cause);
    *err = next;
}

void error_format(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    compose(err, NULL, format, args);
    va_end(args);
}

void error_format_errno(struct error *err, const char *format, ...)
{
    const char *cause = strerror(errno);
    va_list args;
    va_start(args, format);
    compose(err, cause, format, args);
    va_end(args);
}

void error_format_context(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const struct error cause = *err;
    compose(err, cause.text, format, args);
    err->note = cause.note;
    va_end(args);
}
