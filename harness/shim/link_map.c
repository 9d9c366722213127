#include "harness/shim/link_map.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"

/* GNU ld and gold write their maps alike. */
enum dialect { DIALECT_GNU, DIALECT_LLD, DIALECT_MOLD };

enum { INPUT_INDENT = 9 };

struct map_reader {
    enum dialect dialect;
    char *output;  /* the output section that the last lines were about */
    char *section; /* and the input section */
};

static void map_reader_release(struct map_reader *reader)
{
    free(reader->output);
    free(reader->section);
}

/* "OUTPUT ..." and " SECTION 0xADDRESS 0xSIZE INPUT", where a long name has a line of its own. */
static struct placement read_gnu_line(struct map_reader *reader, char *line)
{
    size_t indent = strspn(line, " ");
    if (indent < 2 && line[indent]) {
        size_t length = strcspn(line + indent, " ");
        string_replace(indent ? &reader->section : &reader->output,
                       xstrndup(line + indent, length));
        line += indent + length;
    }
    uint64_t numbers[2];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (!indent || !text_starts_with(line + strspn(line, " "), "0x"))
            return (struct placement){0};
        numbers[i] = strtoull(line, &line, 16);
    }
    if (!reader->section || *reader->section == '*')
        return (struct placement){0};
    return (struct placement){{numbers[0], numbers[0] + numbers[1]},
                              line + strspn(line, " "),
                              .section = reader->section};
}

/* "ADDRESS [LOAD-ADDRESS] SIZE ALIGNMENT", and then "OUTPUT" or, indented, "INPUT:(SECTION)".
 * A symbol is indented further, and can look alike, as in "a::(anonymous namespace)::f()". */
static struct placement read_columns(struct map_reader *reader, char *line)
{
    uint64_t start = strtoull(line, &line, 16);
    if (reader->dialect == DIALECT_LLD)
        (void)strtoull(line, &line, 16);
    uint64_t size = strtoull(line, &line, reader->dialect == DIALECT_LLD ? 16 : 10);
    (void)strtoull(line, &line, 10);
    size_t indent = strspn(line, " ");
    char *section = strstr(line, ":(");
    if (indent == 1)
        string_replace(&reader->output, xstrdup(line + 1));
    if (indent == 1 || indent > INPUT_INDENT || !section)
        return (struct placement){0};
    *section = '\0';
    section += 2;
    section[strcspn(section, "+)")] = '\0';
    return (struct placement){{start, start + size}, line + indent, .section = section};
}

void link_map_read(const char *path, const struct image *output,
                   void (*visit)(void *context, const struct placement *placement), void *context)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    AUTO(strlist) names = {0};
    for (struct section s = {0}; image_next_section(output, &s);)
        if (section_has_functions(&s))
            strlist_add(&names, s.name);
    AUTO(map_reader) reader = {0};
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    for (bool first = true; getline(&line, &capacity, file) > 0; first = false) {
        if (first && strstr(line, "Align Out"))
            reader.dialect = strstr(line, "LMA") ? DIALECT_LLD : DIALECT_MOLD;
        struct placement placement = reader.dialect == DIALECT_GNU
                                         ? read_gnu_line(&reader, text_chomp(line))
                                         : read_columns(&reader, text_chomp(line));
        placement.output = reader.output;
        if (placement.input && *placement.input && reader.output &&
            strlist_has(&names, reader.output))
            visit(context, &placement);
    }
    fclose(file);
}
