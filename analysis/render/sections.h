/* A document as a list of sections: paragraphs, list items, tables and so on. Output code says
 * what the document holds, and this module lays it out as text, Markdown or HTML. Each layout
 * escapes all text, so a caller can pass what a user wrote. */
#pragma once

#include "analysis/render/table.h"

enum section_kind {
    SECTION_HEADING,
    SECTION_PARAGRAPH,
    SECTION_BOLD,    /* a paragraph in bold */
    SECTION_CAPTION, /* a paragraph that introduces the next section, and stays close to it */
    SECTION_ITEM,    /* neighbouring items form one list */
    SECTION_CODE,    /* lines for the reader to copy, which are never wrapped */
    SECTION_TABLE,   /* left out if it has only its row of titles */
    SECTION_MARKUP,  /* ready HTML, such as a chart, which plain text leaves out */
};

struct report_section {
    enum section_kind kind;
    struct strbuf text; /* of a table, its alignment */
    struct table table;
    /* Words before the text, which the section owns, or NULL. Markdown and HTML set them in bold.
     * Plain text wraps a paragraph beside them, and shows none for an item. */
    char *label;
    /* A section with a depth belongs to the one before it, and is indented by so many steps.
     * A table or code after a caption starts one step deeper than the caption. */
    int depth;
    /* These matter only in HTML: */
    const char *class, *id;
    size_t class_column; /* unless 0, each cell of this column has its own text as its class */
    bool searchable;     /* set by sections_long_table() */
};

/* Zero-initialised is empty. */
struct sections {
    struct report_section **items;
    size_t count;
    const char *script; /* for a page to run, or NULL. It may call makeSortable() of sort.js */
};

/* Appends a section. The result is valid until the sections are released. */
struct report_section *sections_add(struct sections *sections, enum section_kind kind,
                                    const char *format, ...) PRINTF_LIKE(3, 4);
#define sections_heading(sections, ...) sections_add((sections), SECTION_HEADING, __VA_ARGS__)
#define sections_say(sections, ...) sections_add((sections), SECTION_PARAGRAPH, __VA_ARGS__)
#define sections_bold(sections, ...) sections_add((sections), SECTION_BOLD, __VA_ARGS__)
#define sections_caption(sections, ...) sections_add((sections), SECTION_CAPTION, __VA_ARGS__)
#define sections_item(sections, ...) sections_add((sections), SECTION_ITEM, __VA_ARGS__)
#define sections_code(sections, ...) sections_add((sections), SECTION_CODE, __VA_ARGS__)
/* Appends an item for each of the @texts. */
void sections_list(struct sections *sections, const struct strlist *texts);
/* Appends an empty table for the caller to fill. @alignment has 'l' or 'r' for each column. */
struct table *sections_table(struct sections *sections, const char *alignment);
/* Appends a table that readers of a page can sort, and filter by its second column. It must follow
 * its caption, which then says so if only @shown of @count rows are listed. */
struct table *sections_long_table(struct sections *sections, const char *alignment, size_t shown,
                                  size_t count);
/* Appends a section of ready HTML, and returns the buffer to which markup() can write it. */
struct strbuf *sections_markup(struct sections *sections);
/* The section that was appended last, or NULL. */
struct report_section *sections_last(const struct sections *sections);
void sections_release(struct sections *sections);

/* Appends plain text, wrapped at @width. A blank line sets it off from what @out holds already. */
void sections_text(struct strbuf *out, const struct sections *sections, size_t width);
/* @title may be NULL. */
void sections_markdown(struct strbuf *out, const struct sections *sections, const char *title);
/* Writes a whole HTML page, which needs no network and is complete without its scripts. */
void sections_page(struct strbuf *out, const struct sections *sections, const char *title);
