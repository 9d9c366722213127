/* The raw samples of one workload, in the order they were taken. */
#pragma once

#include "analysis/base/json.h"

enum {
    MAX_SIDES = 8,
    MAX_METRICS = 512,
    MAX_HOT_FUNCTIONS = 12,
    /* The binaries as the package's own build linked them. Drawn layouts count from 1. */
    DEFAULT_LAYOUT = 0,
};

/* One run of every side. With two sides, that is a pair. */
struct pair {
    uint32_t layout;
    uint8_t order[MAX_SIDES]; /* the sides, first to start first */
    bool lost;                /* to damage, and so without values */
    bool has_offsets;
    /* For each side, two bits for each hot function, the hottest lowest: the quarter of a cache
     * line in which it starts. */
    uint32_t offsets[MAX_SIDES];
    /* What the speed gauge took around each side's run, in ns; all 0 if it was not read. */
    uint32_t gauge_ns[MAX_SIDES];
    double spent_s; /* the series' when it had ended */
};

struct column {
    char *metric;
    double *values; /* [pair * sides + side]; NaN where it was not counted */
};

struct series {
    size_t sides;
    struct pair *pairs;
    size_t count;
    struct column *columns;
    size_t column_count;
    double spent_s; /* measuring time so far, pilot and relinks included */
};

/* Adds a pair in which nothing has been counted yet. */
void series_add_pair(struct series *series, const struct pair *pair);
/* A pair's values of @metric, one for each side. The column is added if it is new. */
double *series_row(struct series *series, size_t pair, const char *metric);
void series_set(struct series *series, size_t pair, const char *metric, size_t side, double value);
const struct column *series_column(const struct series *series, const char *metric);
/* Pairs on drawn layouts, or on the default link. */
size_t series_count(const struct series *series, bool drawn);
/* Frees its pairs, but keeps its metrics' names, at which findings point. */
void series_drop_pairs(struct series *series);
void series_release(struct series *series);
