/* Results as benchmark programs print them. docs/commands.md says what each reader takes for a
 * benchmark and for a run.
 *
 * Aggregates and perf's slices by interval, CPU or thread are no runs. */
#pragma once

#include "analysis/import/benchmarks.h"

typedef bool reader(struct benchmarks *benchmarks, const char *text, struct error *err);
reader gbench_read, go_text_read, hyperfine_read, perf_stat_read, pyperf_read;

/* What perf's formats without a command call theirs. */
#define UNNAMED_COMMAND "command"

/* The formats that a workload can report in. Files can also be from "hyperfine" or "perf". */
extern const char *const reader_names[];

/* Sets the @format that @text looks most like. Fails on JSON that is damaged or unknown. */
bool readers_detect(const char **format, const char *text, struct error *err);
/* Fails unless @text holds at least one result. */
bool readers_parse(struct benchmarks *benchmarks, const char *format, const char *text,
                   struct error *err);
