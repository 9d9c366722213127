/* A pair as a line of samples.jsonl. */
#pragma once

#include "analysis/base/json.h"
#include "analysis/study/series.h"

/* The line of pair number @row. */
char *sample_line_print(const struct series *series, size_t row, const char *workload);
/* The workload of a line that starts as fpab writes them, or NULL. */
char *sample_line_usual_name(const char *line);
/* Adds the pair of such a line if it is @workload's and has the very form of its earlier ones.
 * This is ten times as fast as a JSON parser, which must take any line that it declines. */
bool sample_line_add_usual(struct series *series, const char *workload, const char *line);
/* Adds the pair that such a line holds, unless the series would outgrow @max_values. */
bool sample_line_add_json(struct series *series, const json *line, size_t max_values,
                          struct error *err);
