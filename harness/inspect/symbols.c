#include "harness/inspect/symbols.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"

/* From libstdc++, whose header is for C++ only. NOLINTNEXTLINE(bugprone-reserved-identifier) */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

static bool add_table(struct symbols *symbols, const struct image *image, Elf64_Word type)
{
    for (struct section s = {0}; image_next_section(image, &s);) {
        GElf_Sym entry;
        for (int i = 0; s.header.sh_type == type && gelf_getsym(s.data, i, &entry); i++) {
            const char *name = elf_strptr(image->elf, s.header.sh_link, entry.st_name);
            if (GELF_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_size &&
                entry.st_shndx != SHN_UNDEF && name)
                *ARRAY_PUSH(symbols->items, symbols->count) =
                    (struct symbol){{entry.st_value, entry.st_value + entry.st_size}, .name = name};
        }
    }
    return symbols->count > 0;
}

static bool add_debug_table(struct symbols *symbols, const struct image *image)
{
    AUTO_FREE char *id = image_build_id(image);
    AUTO_FREE char *path =
        id ? xasprintf("/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2) : NULL;
    struct error absent; /* most files have no debug file installed */
    return path && image_open(&symbols->debug, path, &absent) &&
           add_table(symbols, &symbols->debug, SHT_SYMTAB);
}

/* Of several names for one address, the one that people know sorts first. */
static int by_address(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->range.start != b->range.start)
        return a->range.start < b->range.start ? -1 : 1;
    if (!a->name || !b->name)
        return !a->name - !b->name;
    size_t rank_a = strspn(a->name, "_") * 1000 + strlen(a->name),
           rank_b = strspn(b->name, "_") * 1000 + strlen(b->name);
    return rank_a != rank_b ? (rank_a > rank_b) - (rank_a < rank_b) : strcmp(a->name, b->name);
}

void symbols_init(struct symbols *symbols, const struct image *image, const struct unwind *unwind)
{
    *symbols = (struct symbols){.debug = IMAGE_INIT};
    if (!add_table(symbols, image, SHT_SYMTAB) && !add_debug_table(symbols, image))
        add_table(symbols, image, SHT_DYNSYM);
    for (struct section s = {0}; image_next_section(image, &s);)
        if (text_starts_with(s.name, ".plt"))
            *ARRAY_PUSH(symbols->items, symbols->count) = (struct symbol){
                {s.header.sh_addr, s.header.sh_addr + s.header.sh_size}, .name = "[plt]"};
    for (size_t i = 0; i < unwind->count; i++)
        *ARRAY_PUSH(symbols->items, symbols->count) =
            (struct symbol){.range = unwind->functions[i]};
    if (!symbols->count)
        return;
    qsort(symbols->items, symbols->count, sizeof(struct symbol), by_address);
    size_t kept = 1;
    for (size_t i = 1; i < symbols->count; i++) {
        const struct symbol *last = &symbols->items[kept - 1], *next = &symbols->items[i];
        if (next->range.start >= last->range.end ||
            (next->name && next->range.start > last->range.start))
            symbols->items[kept++] = *next;
    }
    symbols->count = kept;
}

/* Adds the global labels in code that has no name, each reaching to the end of its section. */
static void add_labels(struct symbols *labels, const struct symbols *known,
                       const struct image *image)
{
    for (struct section s = {0}; image_next_section(image, &s);) {
        GElf_Sym entry;
        GElf_Shdr home;
        for (int i = 0; s.header.sh_type == SHT_SYMTAB && gelf_getsym(s.data, i, &entry); i++) {
            const char *name = elf_strptr(image->elf, s.header.sh_link, entry.st_name);
            const struct symbol *covering = symbols_find(known, entry.st_value);
            int type = GELF_ST_TYPE(entry.st_info);
            if (name && !entry.st_size && !(covering && covering->name) &&
                (type == STT_FUNC ||
                 (type == STT_NOTYPE && GELF_ST_BIND(entry.st_info) != STB_LOCAL)) &&
                gelf_getshdr(elf_getscn(image->elf, entry.st_shndx), &home) &&
                (home.sh_flags & SHF_EXECINSTR) && entry.st_value - home.sh_addr < home.sh_size)
                *ARRAY_PUSH(labels->items, labels->count) =
                    (struct symbol){{entry.st_value, home.sh_addr + home.sh_size}, .name = name};
        }
    }
}

void symbols_init_with_labels(struct symbols *symbols, const struct image *image,
                              const struct unwind *unwind)
{
    AUTO(symbols) labels = {.debug = IMAGE_INIT};
    symbols_init(symbols, image, unwind);
    add_labels(&labels, symbols, image);
    for (size_t i = 0; i < labels.count; i++)
        *ARRAY_PUSH(symbols->items, symbols->count) = labels.items[i];
    array_sort(symbols->items, symbols->count, sizeof(struct symbol), by_address);
    size_t kept = 0;
    for (size_t i = 0; i < symbols->count; i++) {
        struct symbol *last = kept ? &symbols->items[kept - 1] : NULL, next = symbols->items[i];
        if (last && last->range.start == next.range.start)
            continue;
        if (last && last->range.end > next.range.start)
            last->range.end = next.range.start;
        symbols->items[kept++] = next;
    }
    symbols->count = kept;
}

struct symbol *symbols_find(const struct symbols *symbols, uint64_t address)
{
    return address_range_find(symbols->items, symbols->count, sizeof(struct symbol), address);
}

void symbols_release(struct symbols *symbols)
{
    image_release(&symbols->debug);
    free(symbols->items);
}

/* An assembler names no source, or the linker then names the object. The linker's own symbols come
 * under an empty name, and so does code that was generated at link time, unless it has
 * nothing static: such a file is taken for assembly. */
bool symbols_show_only_assembly(const struct image *image)
{
    size_t sources = 0, nameless = 0;
    for (struct section s = {0}; image_next_section(image, &s);) {
        GElf_Sym entry;
        for (int i = 0; s.header.sh_type == SHT_SYMTAB && gelf_getsym(s.data, i, &entry); i++) {
            const char *name = elf_strptr(image->elf, s.header.sh_link, entry.st_name);
            if (GELF_ST_TYPE(entry.st_info) != STT_FILE || !name)
                continue;
            nameless += !*name;
            if (nameless > 1 || !text_fits("?(crt*.c|*.@(o|s|S|asm))", name))
                return false;
            sources++;
        }
    }
    return sources > 0;
}

char *symbol_display_name(const char *mangled)
{
    const char *cold = strstr(mangled, ".cold");
    AUTO_FREE char *name =
        xstrndup(mangled, cold ? (size_t)(cold - mangled) : strcspn(mangled, "@"));
    int status;
    char *plain = text_starts_with(name, "_Z") ? __cxa_demangle(name, NULL, NULL, &status) : NULL;
    return plain ? plain : xstrdup(name);
}
