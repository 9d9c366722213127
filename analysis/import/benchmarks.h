/* The results in one file from another tool, grouped by what that tool calls a benchmark. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/index.h"
#include "analysis/base/numbers.h"
#include "analysis/base/strlist.h"

#define WALL_TIME "wall_time"
#define TOO_MANY_RUNS "it holds more than %d values, and must be split"
enum { MAX_RUNS = 1000000 };

/* One metric of one benchmark. Times are nanoseconds for each operation. */
struct benchmark {
    char *name;
    struct strlist settings; /* sorted "KEY=VALUE": configuration lines, or parameters */
    char *metric;            /* WALL_TIME, or for perf its event with any modifier */
    struct numbers values;
    struct numbers steps; /* what the last digit of each value was worth */
    bool has_duplicate;   /* the file has another with the same name, settings and metric */
    char *label;          /* set by benchmarks_label() */
};

/* Zero-initialised is empty. */
struct benchmarks {
    const struct strlist *ignored; /* keys of settings that tell nothing apart; may be NULL */
    struct benchmark *items;
    size_t count;
    size_t runs;            /* the values of all benchmarks together */
    struct strlist skipped; /* "NAME (WHY)" for each result that gave no value */
    /* Both map to places in @items. The keys of @places are a run's entry with its benchmark_key().
     * Those of @latest are the benchmark_key() alone, and serve to find duplicates. */
    struct index places;
    struct index latest;
};

/* One run's value, to be added. It borrows its strings. */
struct benchmark_run {
    const char *name;
    const struct strlist *settings; /* may be NULL */
    const char *metric;
    size_t entry; /* the benchmark's number in the file, where the format has one */
    double value;
    double step; /* what the last digit of the value is worth */
};

/* Adds @sample to its benchmark. Fails if the file has too many runs or benchmarks. */
bool benchmarks_add(struct benchmarks *benchmarks, const struct benchmark_run *sample,
                    struct error *err);
/* Adds @sample as a wall time in units of @unit_ns. Fails unless it has a name and a positive
 * value. If it has no step, the digits of its value give one. */
bool benchmarks_add_time(struct benchmarks *benchmarks, struct benchmark_run sample, double unit_ns,
                         struct error *err);
/* Notes that the result @name, or a line without one, gave no sample, and @why. */
void benchmarks_skip(struct benchmarks *benchmarks, const char *name, const char *why);
/* Labels each benchmark of @count files with its name, and what tells it from its namesakes. */
void benchmarks_label(struct benchmarks *const *files, size_t count);
void benchmarks_release(struct benchmarks *benchmarks);

/* A string that is equal for the same benchmark. A NULL @name or @metric is left out of it. */
char *benchmark_key(const char *name, const struct strlist *settings, const char *metric);
