/* CSV in which no name can become a spreadsheet's formula. Each cell ends in a comma. */
#pragma once

#include "analysis/base/strbuf.h"

/* NULL is empty, and so is a number that is not finite. */
void csv_text(struct strbuf *out, const char *text);
void csv_numbers(struct strbuf *out, const double *numbers, size_t count);
void csv_end_row(struct strbuf *out);
