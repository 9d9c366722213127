#include "analysis/render/table.h"

#include <string.h>
#include <sys/param.h>

#include "analysis/base/text.h"

enum { GAP = 2, MIN_WRAPPED_WIDTH = 16 };

void table_add(struct table *table, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvasprintf(format, args);
    va_end(args);
    strlist_take(&table->cells, text_printable(text));
}

void table_add_all(struct table *table, const char *const *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        strlist_take(&table->cells, text_printable(text_or_unknown(cells[i])));
}

void table_add_short(struct table *table, const char *text, size_t width)
{
    AUTO_FREE char *shorter = text_shorten(text, width);
    table_add(table, "%s", shorter);
}

void table_end_row(struct table *table)
{
    while (table->cells.count % strlen(table->alignment))
        strlist_add(&table->cells, "");
}

static size_t *column_widths(const struct table *table)
{
    size_t columns = strlen(table->alignment);
    size_t *widths = xcalloc(columns, sizeof(*widths));
    for (size_t i = 0; i < table->cells.count; i++)
        widths[i % columns] = MAX(widths[i % columns], text_width(table->cells.items[i]));
    return widths;
}

size_t table_width(const struct table *table)
{
    AUTO_FREE size_t *widths = column_widths(table);
    size_t total = 0;
    for (size_t i = 0; table->alignment[i]; i++)
        total += widths[i] ? widths[i] + (total ? GAP : 0) : 0;
    return total;
}

/* Writes the first column, and those from @first up to @end. Unless @wrap_at is 0, the last of
 * them is wrapped at that width. */
static void render_columns(const struct table *table, const size_t *widths, size_t first,
                           size_t end, size_t wrap_at, struct strbuf *out)
{
    size_t columns = strlen(table->alignment);
    for (size_t row = 0; row + columns <= table->cells.count; row += columns) {
        AUTO(strbuf) line = {0};
        strbuf_printf(&line, "%*s", table->indent, "");
        for (size_t i = 0; i < end - (wrap_at > 0); i = i ? i + 1 : first) {
            const char *cell = table->cells.items[row + i];
            int slack = (int)(widths[i] - text_width(cell));
            int before = table->alignment[i] == 'r' ? slack : 0;
            if (widths[i])
                strbuf_printf(&line, "%*s%s%*s", before, "", cell, slack - before + GAP, "");
        }
        if (wrap_at) {
            paragraph_render(out, strbuf_text(&line), table->cells.items[row + end - 1], wrap_at);
            continue;
        }
        AUTO_FREE char *text = text_chomp(strbuf_take(&line));
        strbuf_printf(out, "%s\n", text);
    }
}

void table_render(const struct table *table, struct strbuf *out, size_t width)
{
    size_t columns = strlen(table->alignment), first = 1;
    AUTO_FREE size_t *widths = column_widths(table);
    size_t left = (size_t)table->indent + widths[0], used = left;
    size_t before_last = (size_t)table->indent + table_width(table) - widths[columns - 1];
    if (table->wraps && width < FULL_WIDTH && before_last + MIN_WRAPPED_WIDTH <= width) {
        render_columns(table, widths, first, columns, width, out);
        return;
    }
    for (size_t i = 1; i < columns && width < FULL_WIDTH; i++) {
        if (widths[i] && used > left && used + GAP + widths[i] > width) {
            render_columns(table, widths, first, i, 0, out);
            strbuf_putc(out, '\n');
            first = i;
            used = left;
        }
        used += widths[i] ? GAP + widths[i] : 0;
    }
    render_columns(table, widths, first, columns, 0, out);
}

void table_release(struct table *table)
{
    strlist_release(&table->cells);
}

void paragraph_render(struct strbuf *out, const char *prefix, const char *text, size_t width)
{
    AUTO_FREE char *safe = text_printable(text);
    AUTO_FREE char *first = xstrndup(safe, strcspn(safe, "\n"));
    AUTO(strlist) words = {0};
    strlist_split(&words, first, " ");
    size_t indent = text_width(prefix), column = indent;
    strbuf_puts(out, prefix);
    for (size_t i = 0; i < words.count; i++) {
        size_t length = text_width(words.items[i]);
        if (i && column + 1 + length > width) {
            strbuf_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (i) {
            strbuf_putc(out, ' ');
            column++;
        }
        strbuf_puts(out, words.items[i]);
        column += length;
    }
    strbuf_printf(out, "%s\n", safe + strlen(first));
}
