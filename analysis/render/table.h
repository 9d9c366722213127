/* Aligned columns of text, and wrapped paragraphs. Control characters never get through. */
#pragma once

#include <math.h>

#include "analysis/base/strbuf.h"
#include "analysis/base/strlist.h"

/* What text gets in a file or a pipe, where a row always stays on its line. */
enum { FULL_WIDTH = 110 };

struct table {
    const char *alignment; /* 'l' or 'r' for each column */
    struct strlist cells;  /* row by row */
    int indent;
};

void table_add(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);
/* A dash unless @number is finite. @format takes one double. */
#define table_add_number(table, format, number)                                                    \
    (isfinite(number) ? table_add((table), format, (number)) : table_add((table), "-"))
/* Fills the rest of the row with empty cells. */
void table_end_row(struct table *table);
size_t table_width(const struct table *table);
/* Columns that are empty throughout take no room. Below FULL_WIDTH, those that do not fit follow
 * in a table of their own, with the first column again. */
void table_render(const struct table *table, struct strbuf *out, size_t width);
void table_release(struct table *table);

/* Writes @lead and @text, folded at @width under a hanging indent. Lines after @text's first
 * are quotations from logs, and stay as they are. */
void paragraph_render(struct strbuf *out, const char *lead, const char *text, size_t width);
