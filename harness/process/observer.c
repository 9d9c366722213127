#include "harness/process/observer.h"

#include <math.h>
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

void observer_progress(const struct observer *observer, const char *step, double elapsed_s,
                       double working_s, double share)
{
    share = fmin(share, 0.95);
    double left_s = working_s * (1 - share) / share;
    AUTO_FREE char *estimate = share < 0.02 ? xstrdup("")
                               : left_s > 90
                                   ? xasprintf(", roughly %.0f min left", left_s / 60)
                                   : xasprintf(", roughly %.0f s left", 5 * ceil(left_s / 5));
    observer_status(observer, "%s; %.0f:%02.0f so far%s", step, floor(elapsed_s / 60),
                    floor(fmod(elapsed_s, 60)), estimate);
}
