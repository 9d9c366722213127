#include "analysis/render/csv.h"

#include <math.h>
#include <string.h>

#include "analysis/base/text.h"

/* A spreadsheet would run a cell that starts like a formula. */
void csv_text(struct strbuf *out, const char *text)
{
    AUTO_FREE char *printable = text_printable(text ? text : "");
    AUTO_FREE char *doubled = text_replace(printable, "\"", "\"\"");
    char first = doubled[strspn(doubled, " \t\n")];
    const char *guard = first && strchr("=+-@", first) ? "'" : "",
               *quote = strpbrk(doubled, ",;\"\n\t") ? "\"" : "";
    strbuf_printf(out, "%s%s%s%s,", quote, guard, doubled, quote);
}

void csv_numbers(struct strbuf *out, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        strbuf_printf(out, isfinite(numbers[i]) ? "%.15g," : ",", numbers[i]);
}

void csv_end_row(struct strbuf *out)
{
    out->data[out->length - 1] = '\n';
}
