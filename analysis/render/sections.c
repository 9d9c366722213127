#include "analysis/render/sections.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/embed.h"
#include "analysis/base/text.h"
#include "analysis/render/markup.h"

EMBED(page_css, "analysis/render/page.css");
EMBED(sort_js, "analysis/render/sort.js");
EMBED(search_js, "analysis/render/search.js");

struct report_section *sections_add(struct sections *sections, enum section_kind kind,
                                    const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvasprintf(format, args);
    va_end(args);
    struct report_section *section = xcalloc(1, sizeof(*section)), *last = sections_last(sections);
    section->kind = kind;
    strbuf_puts(&section->text, text);
    if ((kind == SECTION_TABLE || kind == SECTION_CODE) && last && last->kind == SECTION_CAPTION)
        section->depth = last->depth + 1;
    *ARRAY_PUSH(sections->items, sections->count) = section;
    return section;
}

void sections_list(struct sections *sections, const struct strlist *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        sections_item(sections, "%s", texts->items[i]);
}

struct table *sections_table(struct sections *sections, const char *alignment)
{
    struct report_section *section = sections_add(sections, SECTION_TABLE, "%s", alignment);
    section->table.alignment = section->text.data;
    return &section->table;
}

struct table *sections_long_table(struct sections *sections, const char *alignment, size_t shown,
                                  size_t count)
{
    if (shown < count)
        strbuf_printf(&sections_last(sections)->text,
                      " These are the first %zu of %zu; --details lists all.", shown, count);
    struct table *table = sections_table(sections, alignment);
    sections_last(sections)->searchable = true;
    return table;
}

struct strbuf *sections_markup(struct sections *sections)
{
    return &sections_add(sections, SECTION_MARKUP, "%s", "")->text;
}

struct report_section *sections_last(const struct sections *sections)
{
    return sections->count ? sections->items[sections->count - 1] : NULL;
}

void sections_release(struct sections *sections)
{
    for (size_t i = 0; i < sections->count; i++) {
        strbuf_release(&sections->items[i]->text);
        table_release(&sections->items[i]->table);
        free(sections->items[i]->label);
        free(sections->items[i]);
    }
    free(sections->items);
}

static bool is_empty_table(const struct report_section *section)
{
    return section->kind == SECTION_TABLE && section->table.cells.count <= section->text.length;
}

static void add_indented(struct strbuf *out, const char *text, int indent)
{
    AUTO_FREE char *printable = text_printable(text);
    AUTO_FREE char *new_line = xasprintf("\n%*s", indent, "");
    AUTO_FREE char *lines = text_replace(printable, "\n", new_line);
    strbuf_printf(out, "%*s%s\n", indent, "", lines);
}

/* Plain text */

static bool follows_closely(const struct report_section *section,
                            const struct report_section *before)
{
    return section->depth || before->kind == SECTION_CAPTION ||
           (section->kind == SECTION_ITEM &&
            (before->kind == SECTION_ITEM || before->kind == SECTION_CODE));
}

void sections_text(struct strbuf *out, const struct sections *sections, size_t width)
{
    for (size_t i = 0; i < sections->count; i++) {
        const struct report_section *section = sections->items[i];
        if (section->kind == SECTION_MARKUP || is_empty_table(section))
            continue;
        if (out->length && !(i && follows_closely(section, sections->items[i - 1])))
            strbuf_putc(out, '\n');
        struct table table = section->table;
        table.indent = 2 * section->depth;
        const char *sign = section->kind == SECTION_HEADING ? "=="
                           : section->kind == SECTION_ITEM  ? "-"
                                                            : section->label;
        AUTO_FREE char *prefix =
            xasprintf("%*s%s%s", table.indent, "", sign ? sign : "", sign ? " " : "");
        if (section->kind == SECTION_TABLE)
            table_render(&table, out, width);
        else if (section->kind == SECTION_CODE)
            add_indented(out, strbuf_text(&section->text), table.indent);
        else
            paragraph_render(out, prefix, strbuf_text(&section->text), width);
    }
}

/* Markdown */

/* Writes @text escaped, between @before and @after as they are. */
static void add_markdown(struct strbuf *out, const char *before, const char *text,
                         const char *after)
{
    AUTO_FREE char *printable = text_printable(text);
    strbuf_puts(out, before);
    for (const char *c = printable; *c; c++) {
        /* Forges turn these into mentions, references and links even after a backslash. */
        bool links = (*c == '@' || *c == '#') || (*c == ':' && c[1] == '/') ||
                     (*c == '.' && c - printable >= 3 && text_starts_with(c - 3, "www"));
        strbuf_printf(out, strchr("\\`*_[]<>|~&$#", *c) ? "\\%c" : "%c", *c == '\n' ? ' ' : *c);
        if (links)
            strbuf_puts(out, "&#8203;");
    }
    strbuf_puts(out, after);
}

static void add_markdown_table(struct strbuf *out, const struct table *table)
{
    size_t columns = strlen(table->alignment);
    for (size_t i = 0; i < table->cells.count; i++) {
        add_markdown(out, "| ", table->cells.items[i], i % columns + 1 == columns ? " |\n" : " ");
        for (size_t j = 0; i + 1 == columns && j <= columns; j++)
            strbuf_puts(out, j == columns ? "|\n" : table->alignment[j] == 'r' ? "|--:" : "|---");
    }
}

static void add_markdown_paragraph(struct strbuf *out, const struct report_section *section)
{
    bool bold = section->kind == SECTION_BOLD;
    strbuf_printf(out, "%*s%s", 2 * section->depth, "",
                  section->kind == SECTION_HEADING ? "## "
                  : section->kind == SECTION_ITEM  ? "- "
                                                   : "");
    if (section->label)
        add_markdown(out, "**", section->label, "**");
    add_markdown(out, bold ? "**" : "", strbuf_text(&section->text), bold ? "**\n" : "\n");
}

void sections_markdown(struct strbuf *out, const struct sections *sections, const char *title)
{
    if (title)
        add_markdown(out, "# ", title, "\n");
    for (size_t i = 0; i < sections->count; i++) {
        const struct report_section *section = sections->items[i];
        if (is_empty_table(section))
            continue;
        bool in_list =
            section->kind == SECTION_ITEM || (section->kind == SECTION_CAPTION && section->depth);
        if (out->length && !(in_list && i && sections->items[i - 1]->kind == SECTION_ITEM))
            strbuf_putc(out, '\n');
        /* Code is four columns deeper than its caption. Unlike a fence, no text can end that. */
        if (section->kind == SECTION_CODE)
            add_indented(out, strbuf_text(&section->text),
                         section->depth ? 2 + 2 * section->depth : 4);
        else if (section->kind == SECTION_TABLE)
            add_markdown_table(out, &section->table);
        else if (section->kind == SECTION_MARKUP)
            strbuf_printf(out, "%s\n", strbuf_text(&section->text));
        else
            add_markdown_paragraph(out, section);
    }
}

/* HTML */

static void add_html_table(struct strbuf *out, const struct report_section *section)
{
    const struct table *table = &section->table;
    size_t columns = strlen(table->alignment);
    if (section->searchable)
        markup(out,
               "<div class=\"searchable\"><div class=\"tools\" hidden><input type=\"search\" "
               "placeholder=\"Find\" aria-label=\"Find\"><select aria-label=\"%s\"><option "
               "value=\"\">all</select><span class=\"small\"></span></div>\n",
               table->cells.items[1]);
    markup(out,
           section->class ? "<div class=\"scroll %s\"><table>" : "<div class=\"scroll\"><table>",
           section->class);
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t column = i % columns;
        const char *tag = i < columns ? "th" : "td",
                   *class = table->alignment[column] == 'r' ? "r" : NULL;
        if (i >= columns && column && column == section->class_column && *table->cells.items[i])
            class = table->cells.items[i];
        markup(out, column ? "" : "<tr>");
        markup(out, class ? "<%s class=\"%s\">" : "<%s>", tag, class);
        markup(out, "%s</%s>", table->cells.items[i], tag);
    }
    markup(out, section->searchable ? "</table></div></div>\n" : "</table></div>\n");
}

/* An item stays open, for the sections that belong to it. */
static void add_html_paragraph(struct strbuf *out, const struct report_section *section)
{
    /* Each row is a tag's name, what follows the opening tag, and what ends the element. */
    static const char *const elements[][3] = {
        [SECTION_HEADING] = {"h2", "", "</h2>\n"},
        [SECTION_PARAGRAPH] = {"p", "", "</p>\n"},
        [SECTION_BOLD] = {"p", "<b>", "</b></p>\n"},
        [SECTION_CAPTION] = {"p", "", "</p>\n"},
        [SECTION_ITEM] = {"li", "", ""},
        [SECTION_CODE] = {"pre", "<code>", "</code></pre>\n"},
    };
    markup(out, "<%s", elements[section->kind][0]);
    if (section->class)
        markup(out, " class=\"%s\"", section->class);
    if (section->id)
        markup(out, " id=\"%s\"", section->id);
    strbuf_printf(out, ">%s", elements[section->kind][1]);
    if (section->label)
        markup(out, "<b>%s</b>", section->label);
    markup(out, "%s", strbuf_text(&section->text));
    strbuf_puts(out, elements[section->kind][2]);
}

void sections_page(struct strbuf *out, const struct sections *sections, const char *title)
{
    markup(out,
           "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta "
           "name=\"viewport\" content=\"width=device-width,initial-scale=1\"><link rel=\"icon\" "
           "href=\"data:,\"><title>%s</title>\n",
           title);
    strbuf_printf(out, "<style>\n%s%s</style></head>\n", plot_css, page_css);
    markup(out, "<body><main><h1>%s</h1>", title);
    const char *script = sections->script;
    bool in_list = false;
    for (size_t i = 0; i < sections->count; i++) {
        const struct report_section *section = sections->items[i];
        if (section->kind == SECTION_ITEM)
            markup(out, in_list ? "</li>\n" : "<ul>");
        else if (in_list && !section->depth)
            markup(out, "</li>\n</ul>\n");
        in_list = section->kind == SECTION_ITEM || (in_list && section->depth);
        if (section->kind == SECTION_MARKUP)
            strbuf_puts(out, strbuf_text(&section->text));
        else if (section->kind != SECTION_TABLE)
            add_html_paragraph(out, section);
        else if (!is_empty_table(section))
            add_html_table(out, section);
        script = section->searchable ? search_js : script;
    }
    markup(out, in_list ? "</li>\n</ul>\n</main>" : "</main>");
    if (script)
        strbuf_printf(out, "<script>\n%s%s</script>", sort_js, script);
    markup(out, "</body></html>\n");
}
