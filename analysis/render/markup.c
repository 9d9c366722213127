#include "analysis/render/markup.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"
#include "analysis/render/assets.h"

static void add_escaped(struct strbuf *out, const char *text)
{
    AUTO_FREE char *printable = text_printable(text ? text : "unknown");
    for (const char *c = printable; *c; c++)
        if (strchr("<>&\"'", *c))
            strbuf_printf(out, "&#%d;", *c);
        else
            strbuf_putc(out, *c);
}

static void add_number(struct strbuf *out, const char *spec, char kind, double number)
{
    const char *dot = spec + strspn(spec, "%+");
    int digits = *dot == '.' ? dot[1] - '0' : 6;
    if (spec[1] == '+' && !signbit(number))
        strbuf_putc(out, '+');
    strbuf_printf(out, kind == 'f' ? "%.*f" : "%.*g", digits, number);
}

void markup(struct strbuf *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    for (const char *spec; (spec = strchr(format, '%'));) {
        strbuf_add(out, format, (size_t)(spec - format));
        const char *kind = spec + 1 + strspn(spec + 1, "+.0123456789z");
        if (*kind == 's')
            add_escaped(out, va_arg(args, const char *));
        else if (*kind == 'd')
            strbuf_printf(out, "%d", va_arg(args, int));
        else if (*kind == 'u')
            strbuf_printf(out, "%zu", va_arg(args, size_t));
        else if (*kind == '%')
            strbuf_putc(out, '%');
        else
            add_number(out, spec, *kind, va_arg(args, double));
        format = kind + 1;
    }
    strbuf_puts(out, format);
    va_end(args);
}

void html_begin(struct strbuf *out, const char *title)
{
    markup(out,
           "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta "
           "name=\"viewport\" content=\"width=device-width,initial-scale=1\"><link rel=\"icon\" "
           "href=\"data:,\"><title>%s</title>\n",
           title);
    strbuf_printf(out, "<style>\n%s%s</style></head>\n", asset_plot_css, asset_page_css);
    markup(out, "<body><main><h1>%s</h1>", title);
}

void html_table(struct strbuf *out, const struct table *table)
{
    size_t columns = strlen(table->alignment);
    if (!columns || table->cells.count <= columns)
        return;
    markup(out, "<div class=\"scroll\"><table>");
    for (size_t i = 0; i < table->cells.count; i++) {
        const char *tag = i < columns ? "th" : "td";
        if (i % columns == 0)
            markup(out, "<tr>");
        markup(out, table->alignment[i % columns] == 'r' ? "<%s class=\"r\">" : "<%s>", tag);
        markup(out, "%s</%s>", table->cells.items[i], tag);
    }
    markup(out, "</table></div>\n");
}

static void add_markdown(struct strbuf *out, const char *text)
{
    AUTO_FREE char *printable = text_printable(text);
    for (const char *c = printable; *c; c++) {
        /* Forges turn these into mentions, references and links even after a backslash. */
        bool links = (*c == '@' || *c == '#') || (*c == ':' && c[1] == '/') ||
                     (*c == '.' && c - printable >= 3 && text_starts_with(c - 3, "www"));
        strbuf_printf(out, strchr("\\`*_[]<>|~&$#", *c) ? "\\%c" : "%c", *c == '\n' ? ' ' : *c);
        if (links)
            strbuf_puts(out, "&#8203;");
    }
}

void markdown_line(struct strbuf *out, const char *lead, char *owned, const char *end)
{
    strbuf_puts(out, lead);
    add_markdown(out, owned);
    strbuf_puts(out, end);
    free(owned);
}

void markdown_table(struct strbuf *out, const struct table *table)
{
    size_t columns = strlen(table->alignment);
    for (size_t i = 0; i < table->cells.count; i++) {
        markdown_line(out, "| ", xstrdup(table->cells.items[i]),
                      i % columns + 1 == columns ? " |\n" : " ");
        for (size_t j = 0; i + 1 == columns && j <= columns; j++)
            strbuf_puts(out, j == columns ? "|\n" : table->alignment[j] == 'r' ? "|--:" : "|---");
    }
    strbuf_putc(out, '\n');
}
