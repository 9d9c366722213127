#include "analysis/report/markup.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "analysis/base/text.h"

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
