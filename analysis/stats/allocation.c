#include "analysis/stats/allocation.h"

#include <math.h>

/* Neyman's allocation: in proportion to a unit's standard deviation over the root of its time. */
void allocation_units(double *units, const struct estimate *parts, const double *unit_s,
                      size_t count, double shrinkage)
{
    double variance = 0, effort = 0;
    for (size_t i = 0; i < count; i++) {
        double sd = parts[i].error * sqrt((double)parts[i].units);
        variance += parts[i].error * parts[i].error;
        effort += sd * sqrt(unit_s[i]);
        units[i] = sd / sqrt(unit_s[i]);
    }
    for (size_t i = 0; i < count; i++)
        units[i] *= variance > 0 ? shrinkage * effort / variance : 0;
}
