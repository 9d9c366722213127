/* A target's samples.jsonl, which has one line for each pair. docs/study-format.md describes it.
 * Damage, such as the zeros that a power cut leaves, loses only the lines that it hit. */
#pragma once

#include "analysis/study/study.h"

/* The line for pair number @row of @series, with its newline. The caller frees it. */
char *sample_line_print(const struct series *series, size_t row, const char *workload);

/* Adds the pairs in the file at @path, if there is one, to the workloads of @target. A last line
 * without its newline is left out. Pairs lost to damage keep their places, without values. */
bool samples_file_load(struct target_record *target, const char *path, struct error *err);
