#include "analysis/stats/geomean.h"

#include <math.h>

/* Twice the error allows for Student's t of an estimate that has no ceiling of its own. */
static double ceiling_of(const struct estimate *part)
{
    return part->error_ceiling > 0 ? part->error_ceiling : 2 * part->error;
}

struct estimate geomean_independent(const struct estimate *parts, size_t count)
{
    struct estimate mean = {.value = count ? 0 : NAN};
    double variance = 0, uncertainty = 0, systematic_sd = 0, ceiling = 0;
    bool has_ceiling = false;
    for (size_t i = 0; i < count; i++) {
        double own = parts[i].error * parts[i].error;
        estimate_tally(&mean, &parts[i]);
        mean.lasting = hypot(mean.lasting, parts[i].lasting / (double)count);
        mean.value += parts[i].value / (double)count;
        systematic_sd = hypot(systematic_sd, parts[i].systematic_sd / (double)count);
        ceiling = hypot(ceiling, ceiling_of(&parts[i]) / (double)count);
        has_ceiling |= parts[i].error_ceiling > 0;
        variance += own;
        uncertainty += own * own / parts[i].df;
    }
    mean.systematic_sd = systematic_sd;
    mean.error_ceiling = has_ceiling ? ceiling : 0;
    mean.error = count ? sqrt(variance) / (double)count : NAN;
    /* Welch and Satterthwaite. Without any spread, the degrees of freedom do not matter. */
    mean.df = uncertainty > 0 ? variance * variance / uncertainty : 1;
    return mean;
}

struct estimate geomean_ratio(const struct estimate *above, const struct estimate *below)
{
    struct estimate ratio = geomean_independent((const struct estimate[]){*above, *below}, 2);
    ratio.value = above->value - below->value;
    ratio.error *= 2;
    ratio.error_ceiling *= 2;
    ratio.lasting *= 2;
    ratio.systematic_sd *= 2;
    return ratio;
}

struct estimate geomean_one_build(const struct estimate *parts, size_t count)
{
    struct estimate mean = geomean_independent(parts, count);
    /* The workloads may run the same code of one link. */
    mean.systematic_sd = 0;
    for (size_t i = 0; i < count; i++)
        mean.systematic_sd += parts[i].systematic_sd / (double)count;
    return mean;
}

/* The workloads do not add degrees of freedom: there are only so many layouts. */
static double shared_df(const struct estimate *parts, size_t count)
{
    double weights = 0, weighted_df = 0;
    for (size_t i = 0; i < count; i++) {
        weights += parts[i].error * parts[i].error;
        weighted_df += parts[i].error * parts[i].error / parts[i].df;
    }
    return weights > 0 ? weights / weighted_df : 1;
}

struct estimate geomean_together(const struct estimate *parts, size_t count)
{
    struct estimate mean = geomean_one_build(parts, count);
    if (isnan(mean.error))
        return mean;
    double ceiling = 0;
    mean.error = mean.lasting = 0;
    for (size_t i = 0; i < count; i++) {
        mean.error += parts[i].error / (double)count;
        mean.lasting += parts[i].lasting / (double)count;
        ceiling += ceiling_of(&parts[i]) / (double)count;
    }
    mean.error_ceiling = mean.error_ceiling > 0 ? ceiling : 0;
    mean.df = shared_df(parts, count);
    return mean;
}

/* The lowest unit that some part has not given yet. False when all have given all. */
static bool next_unit(const struct estimate *parts, size_t count, const size_t *next,
                      uint32_t *unit)
{
    bool found = false;
    for (size_t i = 0; i < count; i++)
        if (next[i] < parts[i].units && (!found || parts[i].influences[next[i]].unit < *unit)) {
            *unit = parts[i].influences[next[i]].unit;
            found = true;
        }
    return found;
}

struct estimate geomean_shared(const struct estimate *parts, size_t count)
{
    struct estimate mean = geomean_one_build(parts, count);
    if (isnan(mean.error))
        return mean;
    AUTO_FREE size_t *next = xcalloc(count, sizeof(*next));
    double variance = 0;
    mean.units = 0;
    for (uint32_t unit = 0; next_unit(parts, count, next, &unit); mean.units++) {
        double share = 0;
        for (size_t i = 0; i < count; i++)
            if (next[i] < parts[i].units && parts[i].influences[next[i]].unit == unit)
                share += parts[i].influences[next[i]++].share;
        variance += share * share;
    }
    mean.error = sqrt(variance) / (double)count;
    mean.df = shared_df(parts, count);
    return mean;
}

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
