/* Writes CSV in which no text can become a spreadsheet's formula. */
#pragma once

#include "analysis/base/strbuf.h"

/* These append cells, each with its comma. NULL and numbers that are not finite are empty cells. */
#define CSV_TEXTS(out, ...)                                                                        \
    csv_texts((out), (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))
#define CSV_NUMBERS(out, ...)                                                                      \
    csv_numbers((out), (double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})))
void csv_texts(struct strbuf *out, const char *const *texts, size_t count);
void csv_numbers(struct strbuf *out, const double *numbers, size_t count);
/* Ends a row, which must have at least one cell. */
void csv_end_row(struct strbuf *out);
