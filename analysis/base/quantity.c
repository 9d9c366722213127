#include "analysis/base/quantity.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"

bool quantity_count(const char *text, uint64_t *count)
{
    if (!isdigit((unsigned char)*text))
        return false;
    char *end;
    errno = 0;
    *count = strtoull(text, &end, 10);
    return !errno && !*end;
}

/* Returns the unit that follows the number, or NULL. */
static const char *positive_number(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    if (end == text || !isfinite(*number) || *number <= 0 || strpbrk(text, "xX"))
        return NULL;
    return end + strspn(end, " ");
}

bool quantity_percent(const char *text, double *percent)
{
    const char *unit = positive_number(text, percent);
    return text_equal(unit, "") || text_equal(unit, "%");
}

bool quantity_seconds(const char *text, double *seconds)
{
    static const char *const units[] = {"", "s", "ms", "m", "min", "h", "d", NULL};
    static const double scales[] = {1, 1, 1e-3, 60, 60, 3600, 86400};
    int unit = text_index(positive_number(text, seconds), units);
    if (unit < 0)
        return false;
    *seconds *= scales[unit];
    return *seconds <= 1e9;
}

double quantity_number(const char *text)
{
    char *end;
    double number = strtod(text, &end);
    return end == text || *end ? NAN : number;
}

const char *quantity_advice(const char *text)
{
    return text_fits("+([0-9]),[0-9]*", text)
               ? " (the decimal mark is a point, and thousands have no mark)"
               : "";
}
