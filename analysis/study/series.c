#include "analysis/study/series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/rng.h"

static void add_blank_row(struct column *column, size_t row, size_t sides)
{
    column->values = array_grow(column->values, row, sides * sizeof(double));
    for (size_t side = 0; side < sides; side++)
        column->values[row * sides + side] = NAN;
}

void series_add_pair(struct series *series, const struct pair *pair)
{
    for (size_t i = 0; i < series->column_count; i++)
        add_blank_row(&series->columns[i], series->count, series->sides);
    *ARRAY_PUSH(series->pairs, series->count) = *pair;
}

const struct column *series_column(const struct series *series, const char *metric)
{
    for (size_t i = 0; i < series->column_count; i++)
        if (strcmp(series->columns[i].metric, metric) == 0)
            return &series->columns[i];
    return NULL;
}

double *series_row(struct series *series, size_t pair, const char *metric)
{
    const struct column *column = series_column(series, metric);
    if (!column) {
        struct column *fresh = ARRAY_PUSH(series->columns, series->column_count);
        fresh->metric = xstrdup(metric);
        for (size_t row = 0; row < series->count; row++)
            add_blank_row(fresh, row, series->sides);
        column = fresh;
    }
    return column->values + pair * series->sides;
}

void series_set(struct series *series, size_t pair, const char *metric, size_t side, double value)
{
    series_row(series, pair, metric)[side] = value;
}

size_t series_count(const struct series *series, bool drawn)
{
    /* Layouts never fall, so the default link's pairs come first. */
    if (series->count && series->pairs[series->count - 1].layout == DEFAULT_LAYOUT)
        return drawn ? 0 : series->count;
    size_t fixed = 0;
    while (fixed < series->count && series->pairs[fixed].layout == DEFAULT_LAYOUT)
        fixed++;
    return drawn ? series->count - fixed : fixed;
}

void series_drop_pairs(struct series *series)
{
    for (size_t i = 0; i < series->column_count; i++) {
        free(series->columns[i].values);
        series->columns[i].values = NULL;
    }
    free(series->pairs);
    series->pairs = NULL;
    series->count = 0;
}

void series_release(struct series *series)
{
    series_drop_pairs(series);
    for (size_t i = 0; i < series->column_count; i++)
        free(series->columns[i].metric);
    free(series->columns);
    *series = (struct series){0};
}

uint64_t draws_seed(uint64_t study_seed, const char *label, const char *stream)
{
    return rng_derive(rng_derive(study_seed, label, 0), stream, 0);
}

void draws_order(uint8_t *order, size_t sides, uint64_t seed, uint64_t pair)
{
    struct rng rng = {rng_derive(seed, "order", pair / 2)};
    uint8_t drawn[MAX_SIDES] = {0};
    for (size_t i = 0; i < sides; i++) {
        size_t place = rng_below(&rng, i + 1);
        drawn[i] = drawn[place];
        drawn[place] = (uint8_t)i;
    }
    for (size_t i = 0; i < sides; i++)
        order[i] = drawn[pair % 2 ? sides - 1 - i : i];
}
