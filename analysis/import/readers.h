/* Results as benchmark programs print them. */
#pragma once

#include "analysis/base/error.h"

/* The samples of one benchmark and metric. Times are nanoseconds for each operation. */
struct benchmark {
    char *name;
    char *metric; /* "wall_time", except from perf */
    double *values;
    size_t count;
};

struct benchmarks {
    struct benchmark *items;
    size_t count;
    size_t runs; /* of all of them */
};

/* The formats that a workload can report in. Files can also be from "hyperfine" or "perf". */
extern const char *const reader_names[];

/* The format that @text looks most like. */
const char *readers_detect(const char *text);

/* Fails unless @text holds at least one result. */
bool readers_parse(struct benchmarks *benchmarks, const char *format, const char *text,
                   struct error *err);
struct benchmark *benchmarks_find(const struct benchmarks *benchmarks, const char *name,
                                  const char *metric);
void benchmarks_add(struct benchmarks *benchmarks, const char *name, const char *metric,
                    double value);
void benchmarks_release(struct benchmarks *benchmarks);
