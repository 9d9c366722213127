#include "analysis/render/csv.h"

#include <math.h>
#include <string.h>

#include "analysis/base/text.h"

void csv_texts(struct strbuf *out, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *printable = text_printable(texts[i] ? texts[i] : "");
        AUTO_FREE char *doubled = text_replace(printable, "\"", "\"\"");
        /* A spreadsheet would run a cell that starts like a formula. */
        char first = doubled[strspn(doubled, " \t\n")];
        const char *guard = first && strchr("=+-@", first) ? "'" : "",
                   *quote = strpbrk(doubled, ",;\"\n\t") ? "\"" : "";
        strbuf_printf(out, "%s%s%s%s,", quote, guard, doubled, quote);
    }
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
