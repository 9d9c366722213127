/* Writes CSV in which no text can become a spreadsheet's formula. */
#pragma once

#include "analysis/base/strbuf.h"

/* These append cells, each with its comma. NULL and numbers that are not finite are empty cells. */
void csv_text(struct strbuf *out, const char *text);
void csv_numbers(struct strbuf *out, const double *numbers, size_t count);
/* Ends a row, which must have at least one cell. */
void csv_end_row(struct strbuf *out);
