#include "harness/process/observer.h"

#include <math.h>

#include "harness/process/clock.h"

void observer_tell(const struct observer *observer, enum observer_message kind, const char *format,
                   ...)
{
    if (!observer)
        return;
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvasprintf(format, args);
    va_end(args);
    void (*listener)(void *, const char *) = kind == OBSERVER_NOTE   ? observer->note
                                             : kind == OBSERVER_WAIT ? observer->wait
                                                                     : observer->status;
    if (listener)
        listener(observer->context, text);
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
    AUTO_FREE char *elapsed = clock_format(elapsed_s);
    observer_status(observer, "%s; %s so far%s", step, elapsed, estimate);
}
