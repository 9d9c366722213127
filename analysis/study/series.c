#include "analysis/study/series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void add_blank_row(struct column *column, size_t row, size_t sides)
{
    column->values = array_grow(column->values, row, sides * sizeof(double));
    for (size_t side = 0; side < sides; side++)
        column->values[row * sides + side] = NAN;
}

void series_add_round(struct series *series, const struct round *round)
{
    for (size_t i = 0; i < series->column_count; i++)
        add_blank_row(&series->columns[i], series->count, series->sides);
    *ARRAY_PUSH(series->rounds, series->count) = *round;
}

const struct column *series_column(const struct series *series, const char *metric)
{
    for (size_t i = 0; i < series->column_count; i++)
        if (strcmp(series->columns[i].metric, metric) == 0)
            return &series->columns[i];
    return NULL;
}

double *series_row(struct series *series, size_t round, const char *metric)
{
    const struct column *column = series_column(series, metric);
    if (!column) {
        struct column *fresh = ARRAY_PUSH(series->columns, series->column_count);
        fresh->metric = xstrdup(metric);
        for (size_t row = 0; row < series->count; row++)
            add_blank_row(fresh, row, series->sides);
        column = fresh;
    }
    return column->values + round * series->sides;
}

void series_set(struct series *series, size_t round, const char *metric, size_t side, double value)
{
    series_row(series, round, metric)[side] = value;
}

size_t series_count(const struct series *series, bool drawn)
{
    /* Layouts never fall, so the default link's rounds come first. */
    if (series->count && series->rounds[series->count - 1].layout == DEFAULT_LAYOUT)
        return drawn ? 0 : series->count;
    size_t fixed = 0;
    while (fixed < series->count && series->rounds[fixed].layout == DEFAULT_LAYOUT)
        fixed++;
    return drawn ? series->count - fixed : fixed;
}

void series_drop_rounds(struct series *series)
{
    for (size_t i = 0; i < series->column_count; i++) {
        free(series->columns[i].values);
        series->columns[i].values = NULL;
    }
    free(series->rounds);
    series->rounds = NULL;
    series->count = 0;
}

void series_release(struct series *series)
{
    series_drop_rounds(series);
    for (size_t i = 0; i < series->column_count; i++)
        free(series->columns[i].metric);
    free(series->columns);
    *series = (struct series){0};
}
