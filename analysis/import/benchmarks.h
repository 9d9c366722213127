/* The samples of one file, by what its tool calls a benchmark. */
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
    char *metric;            /* WALL_TIME, except from perf: its event, with any modifier */
    struct numbers values;
    struct numbers steps; /* what the last digit of each value was worth */
    bool has_twin;        /* the file holds another that nothing but its place tells from it */
    char *label;          /* set by benchmarks_label() */
};

/* Zero-initialised is empty. */
struct benchmarks {
    const struct strlist *ignored; /* keys of settings that tell nothing apart; may be NULL */
    struct benchmark *items;
    size_t count;
    size_t runs;            /* of all of them */
    struct strlist skipped; /* what looks like a result, and gave no sample */
    struct index places;    /* by identity and entry */
    struct index latest;    /* by identity alone */
};

/* It borrows its strings. */
struct sample {
    const char *name;
    const struct strlist *settings; /* may be NULL */
    const char *metric;
    size_t entry; /* where the format gives each benchmark one entry, its number */
    double value;
    double step;
};

/* Fails past the limits. */
bool benchmarks_add(struct benchmarks *benchmarks, const struct sample *sample, struct error *err);
/* Adds the time @sample, which is in units of @unit_ns, and fails unless it is a positive number.
 * Without a step, it has as many digits as its value needs. */
bool benchmarks_add_time(struct benchmarks *benchmarks, struct sample sample, double unit_ns,
                         struct error *err);
/* Notes that the result @name, or a line without one, gave no sample, and @why. */
void benchmarks_skip(struct benchmarks *benchmarks, const char *name, const char *why);
/* Labels each benchmark of @count files: its name, and whatever tells it from others of that name.
 */
void benchmarks_label(struct benchmarks *const *files, size_t count);
void benchmarks_release(struct benchmarks *benchmarks);

/* Equal for the same benchmark. With a NULL @name or @metric, that part is left out. */
char *benchmark_key(const char *name, const struct strlist *settings, const char *metric);
