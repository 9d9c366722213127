/* The output of `perf stat`: plain, -x or -j, in any locale. Its slices by interval, CPU or thread
 * are no runs, and are skipped. */
#pragma once

#include "analysis/import/benchmarks.h"

/* The name of a command in the formats of perf that do not print it. */
#define UNNAMED_COMMAND "command"

bool perf_stat_read(struct benchmarks *benchmarks, const char *text, struct error *err);
