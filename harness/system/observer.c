#include "harness/system/observer.h"

#include <stdarg.h>

static PRINTF_LIKE(3, 0) void tell(void (*listener)(void *, const char *), void *context,
                                   const char *format, va_list args)
{
    AUTO_FREE char *text = xvasprintf(format, args);
    if (listener)
        listener(context, text);
}

void observer_note(const struct observer *observer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (observer)
        tell(observer->note, observer->context, format, args);
    va_end(args);
}

void observer_wait(const struct observer *observer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (observer)
        tell(observer->wait, observer->context, format, args);
    va_end(args);
}

void observer_status(const struct observer *observer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (observer)
        tell(observer->status, observer->context, format, args);
    va_end(args);
}
