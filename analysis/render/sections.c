#include "analysis/render/sections.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"
#include "analysis/render/assets.h"
#include "analysis/render/markup.h"

struct report_section *sections_add(struct sections *sections, const char *alignment, char *caption)
{
    struct report_section *section = ARRAY_PUSH(sections->items, sections->count);
    *section = (struct report_section){caption, .table = {.alignment = alignment, .indent = 2}};
    return section;
}

void sections_say(struct sections *sections, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    sections_add(sections, "l", xvasprintf(format, args));
    va_end(args);
}

void sections_release(struct sections *sections)
{
    for (size_t i = 0; i < sections->count; i++) {
        free(sections->items[i].caption);
        table_release(&sections->items[i].table);
        strlist_release(&sections->items[i].commands);
    }
    free(sections->items);
}

static void add_commands(struct strbuf *out, const struct strlist *commands, const char *indent)
{
    for (size_t i = 0; i < commands->count; i++) {
        AUTO_FREE char *printable = text_printable(commands->items[i]);
        AUTO_FREE char *indented = xasprintf("\n%s", indent);
        AUTO_FREE char *lines = text_replace(printable, "\n", indented);
        strbuf_printf(out, "%s%s\n", indent, lines);
    }
}

void sections_text(struct strbuf *out, const struct sections *sections, size_t width)
{
    for (size_t i = 0; i < sections->count; i++) {
        if (out->length)
            strbuf_putc(out, '\n');
        paragraph_render(out, "", sections->items[i].caption, width);
        table_render(&sections->items[i].table, out, width);
        add_commands(out, &sections->items[i].commands, "  ");
    }
}

void sections_markdown(struct strbuf *out, const struct sections *sections, const char *title)
{
    markdown_line(out, "# ", xstrdup(title), "\n\n");
    for (size_t i = 0; i < sections->count; i++) {
        const struct report_section *section = &sections->items[i];
        markdown_line(out, "", xstrdup(section->caption), "\n\n");
        if (section->table.cells.count)
            markdown_table(out, &section->table);
        add_commands(out, &section->commands, "    ");
        if (section->commands.count)
            strbuf_putc(out, '\n');
    }
}

static void add_searchable(struct strbuf *out, const struct table *table)
{
    markup(out,
           "<div class=\"searchable\"><div class=\"tools\" hidden><input type=\"search\" "
           "placeholder=\"Find\" aria-label=\"Find\"><select aria-label=\"%s\"><option "
           "value=\"\">all</select><span class=\"small\"></span></div>\n",
           table->cells.items[1]);
    html_table(out, table);
    markup(out, "</div>\n");
}

void sections_page(struct strbuf *out, const struct sections *sections, const char *title)
{
    html_begin(out, title);
    for (size_t i = 0; i < sections->count; i++) {
        const struct report_section *section = &sections->items[i];
        markup(out, "<p class=\"lead\">%s</p>\n", section->caption);
        if (section->searchable && section->table.cells.count > strlen(section->table.alignment))
            add_searchable(out, &section->table);
        else
            html_table(out, &section->table);
        for (size_t j = 0; j < section->commands.count; j++)
            markup(out, "<pre>%s</pre>\n", section->commands.items[j]);
    }
    strbuf_printf(out, "</main><script>\n%s%s</script></body></html>\n", asset_sort_js,
                  asset_search_js);
}
