/* Captioned tables and sentences, for any format to lay out. */
#pragma once

#include "analysis/render/table.h"

struct report_section {
    char *caption;
    struct table table;      /* the first row heads it; may be empty */
    struct strlist commands; /* for the reader to run, so no format may fold them */
    bool searchable;         /* on a page; its first column is a name, and its second a class */
};

struct sections {
    struct report_section *items;
    size_t count;
};

/* Takes @caption over. The result is valid until the next section is added. */
struct report_section *sections_add(struct sections *sections, const char *alignment,
                                    char *caption);
void sections_say(struct sections *sections, const char *format, ...) PRINTF_LIKE(2, 3);
void sections_release(struct sections *sections);

/* A blank line comes before each but the first of all the output. */
void sections_text(struct strbuf *out, const struct sections *sections, size_t width);
void sections_markdown(struct strbuf *out, const struct sections *sections, const char *title);
/* A whole page, whose searchable tables can be sorted and filtered. */
void sections_page(struct strbuf *out, const struct sections *sections, const char *title);
