/* The output of `perf stat`: plain, -x or -j, in any locale. Each run in it is a sample. */
#pragma once

#include "analysis/import/readers.h"

bool perf_stat_read(struct benchmarks *benchmarks, const char *text, struct error *err);
