#include "analysis/render/markup.h"

#include <math.h>
#include <string.h>

#include "analysis/base/embed.h"
#include "analysis/base/text.h"

EMBED(plot_css, "analysis/render/plot.css");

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

struct scale scale_over(double low, double high)
{
    double rough = fmax(high - low, 0.01) / 6, power = pow(10, floor(log10(rough)));
    double step = power * (rough <= power       ? 1
                           : rough <= 2 * power ? 2
                           : rough <= 5 * power ? 5
                                                : 10);
    low -= step / 4;
    high += step / 4;
    return (struct scale){low, high, step, (int)ceil(low / step), (int)ceil(high / step) - 1};
}

double scale_place(const struct scale *scale, double value)
{
    return 100 * fmin(fmax((value - scale->low) / (scale->high - scale->low), 0), 1);
}
