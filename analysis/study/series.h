/* The raw samples of one workload, in the order they were taken. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "analysis/base/json.h"

enum {
    MAX_SIDES = 8,
    MAX_METRICS = 512,
    MAX_HOT_FUNCTIONS = 12,
    /* The binaries as the package's own build linked them. Drawn layouts count from 1. */
    DEFAULT_LAYOUT = 0,
};

/* One run of every side, however many there are. */
struct pair {
    uint32_t layout; /* DEFAULT_LAYOUT, or the number of a drawn one; it never falls in a series */
    uint8_t order[MAX_SIDES]; /* the sides, first to start first */
    bool lost;                /* damage to the file has taken its values */
    /* Its sides did not take the workload's usual turns, but those of @turn_us. With 0, each ran to
     * its end in one turn. */
    bool has_own_turn;
    uint32_t turn_us;
    bool has_offsets;
    /* For each side, two bits for each hot function, the hottest lowest: the quarter of a cache
     * line in which it starts. */
    uint32_t offsets[MAX_SIDES];
    /* By side: how long the speed gauge, a fixed piece of work, took around the run. All are 0 if
     * it was not read. */
    uint32_t gauge_ns[MAX_SIDES];
    double spent_s; /* the series' measuring time when this pair had ended */
};

/* All values of one metric. */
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
/* How many pairs are on drawn layouts, or with @drawn false on the default link. */
size_t series_count(const struct series *series, bool drawn);
/* Frees the pairs, but keeps the names of the metrics, at which findings point. */
void series_drop_pairs(struct series *series);
void series_release(struct series *series);

#define SAMPLES_STREAM "samples"

/* The seed for one @stream of draws of the workload whose @label is "TARGET/WORKLOAD". Stored
 * studies are verified by this and by draws_order(), so neither may ever change. */
uint64_t draws_seed(uint64_t study_seed, const char *label, const char *stream);
/* Sets the @order of the sides in pair number @pair. Pairs come in twos, a random order and then
 * its reverse, so that going first evens out. */
void draws_order(uint8_t *order, size_t sides, uint64_t seed, uint64_t pair);
