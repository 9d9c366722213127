/* Tables, and how they and paragraphs look as plain text. Control characters never get through. */
#pragma once

#include <math.h>

#include "analysis/base/strbuf.h"
#include "analysis/base/strlist.h"

/* The width of text in a file or a pipe. At this width or more, a table's rows are never split. */
enum { FULL_WIDTH = 110 };

struct table {
    const char *alignment; /* 'l' or 'r' for each column */
    struct strlist cells;  /* row by row; the first row holds the columns' titles */
    int indent;
    bool wraps; /* its last column holds words, which go on in the next line if they do not fit */
};

/* Adds one cell. A row ends by itself when it is full. */
void table_add(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds one cell, which is a dash unless @number is finite. @format takes one double. */
#define table_add_number(table, format, number)                                                    \
    (isfinite(number) ? table_add((table), format, (number)) : table_add((table), "-"))
/* Adds a cell for each string. */
#define TABLE_ADD(table, ...)                                                                      \
    table_add_all((table), (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))
void table_add_all(struct table *table, const char *const *cells, size_t count);
/* Adds a cell with @text, cut to @width columns. */
void table_add_short(struct table *table, const char *text, size_t width);
/* Fills the rest of the row with empty cells. */
void table_end_row(struct table *table);
/* The columns of a terminal that a whole row takes. */
size_t table_width(const struct table *table);
/* Writes aligned columns; one that is empty throughout takes no room. Below FULL_WIDTH, the columns
 * that do not fit in @width follow as another table, which repeats the first column. A table
 * that wraps is split like that only if its last column has next to no room. */
void table_render(const struct table *table, struct strbuf *out, size_t width);
void table_release(struct table *table);

/* Writes @prefix and the first line of @text, wrapped at @width and indented as far as the prefix
 * reaches. Further lines of @text, such as quotations from logs, are written as they are. */
void paragraph_render(struct strbuf *out, const char *prefix, const char *text, size_t width);
