/* HTML, SVG and Markdown in which no name from a study can become markup. */
#pragma once

#include "analysis/render/table.h"

/* Like strbuf_printf(), but every %s is escaped. It knows %s, %d, %zu, %f, %g and %%. */
void markup(struct strbuf *out, const char *format, ...) PRINTF_LIKE(2, 3);
/* Everything up to and including a page's heading. */
void html_begin(struct strbuf *out, const char *title);
void html_table(struct strbuf *out, const struct table *table);

/* Escapes and frees @owned, and puts @lead and @end around it as they are. */
void markdown_line(struct strbuf *out, const char *lead, char *owned, const char *end);
void markdown_table(struct strbuf *out, const struct table *table);
