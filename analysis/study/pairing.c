#include "analysis/study/pairing.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/stats/numeric.h"
#include "analysis/stats/offsets.h"

enum { ON_DEFAULT = 1, ON_DRAWN = 2 };

static bool is_selected(const struct pair *pair, unsigned selection)
{
    return selection & (pair->layout == DEFAULT_LAYOUT ? ON_DEFAULT : ON_DRAWN);
}

static bool precedes(const struct pair *pair, size_t side, size_t other)
{
    size_t i = 0;
    while (pair->order[i] != other && pair->order[i] != side)
        i++;
    return pair->order[i] == side;
}

static struct pairing collect(const struct workload_record *workload, const char *metric,
                              struct quotient of, unsigned selection)
{
    const struct series *series = &workload->series;
    const struct reported_metric *reported = workload_reported(workload, metric);
    bool inverted = reported && reported->higher_is_better;
    const struct column *column = series_column(series, metric);
    struct pairing pairing = {.pairs = xcalloc(series->count, sizeof(struct pair_ratio)),
                              .widening = 1};
    for (size_t i = 0; column && i < series->count; i++) {
        const struct pair *pair = &series->pairs[i];
        const double *row = column->values + i * series->sides;
        double above = row[of.side] * (of.less ? row[0] : 1),
               below = row[of.baseline] * (of.less ? row[of.less] : 1);
        if (of.averages) {
            above = sqrt(row[of.side] * row[of.less]);
            below = sqrt(row[of.baseline] * row[0]);
        }
        if (pair->lost || !is_selected(pair, selection) || isnan(above) || isnan(below))
            continue;
        double log_ratio = log(inverted ? below / above : above / below);
        pairing.has_zeros |= !isfinite(log_ratio);
        pairing.pairs[pairing.count++] = (struct pair_ratio){
            log_ratio, selection == ON_DEFAULT ? (uint32_t)i : pair->layout,
            precedes(pair, of.side, of.baseline), inverted ? 1 / below : below,
            ((double)pair->gauge_ns[of.side] + pair->gauge_ns[of.baseline]) / 2};
    }
    if (pairing.has_zeros)
        pairing.count = 0;
    return pairing;
}

struct pairing pairing_of(const struct workload_record *workload, const char *metric,
                          struct quotient of, bool drawn)
{
    return collect(workload, metric, of, drawn ? ON_DRAWN : ON_DEFAULT);
}

struct pairing pairing_adjusted(const struct workload_record *workload, const char *metric,
                                struct quotient of)
{
    struct pairing pairing = collect(workload, metric, of, ON_DRAWN);
    struct {
        size_t sides[MAX_SIDES * MAX_HOT_FUNCTIONS], count;
        uint8_t ranks[MAX_SIDES * MAX_HOT_FUNCTIONS];
    } hot = {0};
    for (size_t rank = 0; rank < MAX_HOT_FUNCTIONS; rank++)
        for (size_t side = 0; side < MIN(workload->side_count, workload->series.sides); side++)
            if (rank < workload->sides[side].hot_count &&
                (side == of.side || side == of.baseline ||
                 (of.less && (!side || side == of.less)))) {
                hot.sides[hot.count] = side;
                hot.ranks[hot.count++] = (uint8_t)rank;
            }
    AUTO_FREE uint8_t *quarters = xcalloc(pairing.count, hot.count + 1);
    const struct pair *pair = workload->series.pairs;
    for (size_t i = 0; i < pairing.count; i++) {
        while (pair->layout != pairing.pairs[i].unit || pair->lost)
            pair++;
        if (!pair->has_offsets)
            return pairing;
        for (size_t f = 0; f < hot.count; f++)
            quarters[i * hot.count + f] = pair->offsets[hot.sides[f]] >> 2 * hot.ranks[f] & 3;
    }
    pairing.widening = offsets_adjust(pairing.pairs, pairing.count, quarters, hot.count);
    return pairing;
}

struct pairing pairing_by_layout(const struct workload_record *workload, const char *metric,
                                 size_t side)
{
    return collect(workload, metric, (struct quotient){.side = side}, ON_DEFAULT | ON_DRAWN);
}

struct pairing pairing_of_side(const struct series *series, const char *metric, size_t side)
{
    const struct column *column = series_column(series, metric);
    struct pairing pairing = {.pairs = xcalloc(series->count, sizeof(struct pair_ratio))};
    for (size_t i = 0; column && i < series->count; i++) {
        double value = column->values[i * series->sides + side];
        pairing.has_zeros |= value == 0;
        if (value > 0)
            pairing.pairs[pairing.count++] = (struct pair_ratio){log(value), .unit = (uint32_t)i};
    }
    if (pairing.has_zeros)
        pairing.count = 0;
    return pairing;
}

double pairing_median(const struct series *series, const char *metric, size_t side, bool drawn)
{
    const struct column *column = series_column(series, metric);
    AUTO_FREE double *values = xcalloc(series->count, sizeof(double));
    size_t count = 0;
    for (size_t i = 0; column && i < series->count; i++) {
        double value = column->values[i * series->sides + side];
        if (is_selected(&series->pairs[i], drawn ? ON_DRAWN : ON_DEFAULT) && !isnan(value))
            values[count++] = value;
    }
    return numeric_median(values, count);
}

void pairing_release(struct pairing *pairing)
{
    free(pairing->pairs);
    *pairing = (struct pairing){0};
}
