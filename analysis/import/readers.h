/* Reads results as benchmark tools print them: the JSON of Google Benchmark, pyperf and hyperfine,
 * Go's benchmark text, and perf stat. docs/commands.md says what counts as a benchmark and as a run
 * in each. Aggregates, such as a mean, are no runs. */
#pragma once

#include "analysis/import/benchmarks.h"

/* The names of the formats in which a suite's workload may print its results, ending in NULL. The
 * functions below also read "hyperfine" and "perf". A new format needs a row in readers[] in
 * readers.c, and a rule in detect() or format_of() that recognises it. */
extern const char *const workload_format_names[];

/* Adds the results in @text, which is in that @format. Fails unless there is at least one. */
bool readers_parse(struct benchmarks *benchmarks, const char *format, const char *text,
                   struct error *err);
/* Like readers_parse(), but tells the format from the text, and sets *@format to its name. */
bool readers_parse_any(struct benchmarks *benchmarks, const char **format, const char *text,
                       struct error *err);
