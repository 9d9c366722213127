#include "analysis/wording/figures.h"

#include <stdio.h>

PRINTF_LIKE(1, 2) static struct figure_text print(const char *format, ...)
{
    struct figure_text result;
    va_list args;
    va_start(args, format);
    vsnprintf(result.text, sizeof(result.text), format, args);
    va_end(args);
    return result;
}

struct figure_text format_change(struct interval interval)
{
    return isnan(interval.change_pct) ? print("-") : print("%+.2f%%", interval.change_pct);
}

struct figure_text format_range(struct interval interval)
{
    if (interval.high_pct > 1e4)
        return print("%+.2f to over +10000", interval.low_pct);
    return isnan(interval.low_pct) ? print("-")
                                   : print("%+.2f to %+.2f", interval.low_pct, interval.high_pct);
}

struct figure_text format_plus_minus(struct interval interval)
{
    if (!isnan(interval.low_pct))
        return print("%+.2f +/-%.2f", interval.change_pct,
                     (interval.high_pct - interval.low_pct) / 2);
    return isfinite(interval.change_pct) ? print("%+.2f", interval.change_pct) : print("-");
}

struct figure_text format_share(struct interval share)
{
    if (isnan(share.change_pct))
        return print("-");
    return print("%.1f (%.0f-%.0f)", share.change_pct, floor(share.low_pct), ceil(share.high_pct));
}

struct figure_text format_interval(struct interval interval)
{
    return print("%+.2f%% (%+.2f to %+.2f)", interval.change_pct, interval.low_pct,
                 interval.high_pct);
}

json *interval_put(json *object, struct interval interval)
{
    json_set(object, "change_pct", json_number(interval.change_pct));
    json_set(object, "low_pct", json_number(interval.low_pct));
    json_set(object, "high_pct", json_number(interval.high_pct));
    return object;
}

json *interval_bounds_json(const struct interval *interval)
{
    if (isnan(interval->low_pct))
        return json_string(NULL);
    json *range = json_object();
    json_set(range, "low_pct", json_number(interval->low_pct));
    json_set(range, "high_pct", json_number(interval->high_pct));
    return range;
}
