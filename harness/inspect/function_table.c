#include "harness/inspect/function_table.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "harness/inspect/arch.h"
#include "harness/inspect/object_code.h"

char *function_table_name(const char *mangled)
{
    const char *suffix = strchr(mangled, '.');
    while (suffix &&
           !text_fits(".@(constprop|isra|part|lto_priv|cold|llvm|localalias)?(.*)", suffix))
        suffix = strchr(suffix + 1, '.');
    AUTO_FREE char *plain = suffix ? xstrndup(mangled, (size_t)(suffix - mangled)) : NULL;
    return symbol_display_name(plain ? plain : mangled);
}

struct named_function *function_table_find(const struct function_table *table, const char *name)
{
    size_t place = index_get(&table->places, name);
    return place == NOT_INDEXED ? NULL : &table->items[place];
}

/* A function that is no more than a split-off part, or start-up code, needs no frame of its own.
 * Without any tables, a compiled leaf cannot be told from assembly. */
static enum framing framing_of(const struct image *image, const struct unwind *unwind,
                               const struct address_range *range, bool may_be_assembly)
{
    if (!unwind_covers(unwind, range->start))
        return census_has_prologue(image, range) ? FRAMING_PRESENT
               : may_be_assembly                 ? FRAMING_UNTABLED
                                                 : FRAMING_NEEDLESS;
    struct frame_use use = census_examine(image, unwind, range);
    return use.class == FRAME_PRESENT              ? FRAMING_PRESENT
           : use.class == FRAME_REUSED || use.bare ? FRAMING_MISSING
                                                   : FRAMING_NEEDLESS;
}

void function_table_add(struct function_table *table, const struct image *image, code_maker *maker,
                        const void *context)
{
    if (!arch_of(image))
        return;
    AUTO(unwind) unwind = {0};
    AUTO(symbols) symbols = {.debug = IMAGE_INIT};
    AUTO(census) census = {0};
    unwind_init(&unwind, image);
    symbols_init_with_labels(&symbols, image, &unwind);
    census_count(&census, NULL, image);
    for (size_t i = 0; i < symbols.count; i++) {
        const struct symbol *symbol = &symbols.items[i];
        const char *input = NULL;
        enum provenance made = maker(context, symbol->range.start, &input);
        if (made == MADE_ELSEWHERE || text_equal(symbol->name, "[plt]"))
            continue;
        enum framing framing =
            framing_of(image, &unwind, &symbol->range, made == MADE_ASSEMBLY || !census.unknown);
        if (!symbol->name) {
            table->unnamed_missing += framing == FRAMING_MISSING;
            continue;
        }
        AUTO_FREE char *name = function_table_name(symbol->name);
        if (index_get_or_set(&table->places, name, table->count) == table->count)
            ARRAY_PUSH(table->items, table->count)->name = xstrdup(name);
        struct named_function *function = function_table_find(table, name);
        function->framing = framing > function->framing ? framing : function->framing;
        function->assembly |= made == MADE_ASSEMBLY;
        function->bytes += symbol->range.end - symbol->range.start;
    }
}

/* Returns 0 if the @symbol's bytes are not in the @object. */
static uint64_t hash_code(const struct image *object, const GElf_Sym *symbol)
{
    Elf_Data *data = elf_getdata(elf_getscn(object->elf, symbol->st_shndx), NULL);
    if (!data || !data->d_buf || symbol->st_value > data->d_size ||
        symbol->st_size > data->d_size - symbol->st_value)
        return 0;
    struct hash hash;
    hash_init(&hash);
    hash_add(&hash, (const uint8_t *)data->d_buf + symbol->st_value, symbol->st_size);
    AUTO_FREE char *hex = hash_finish(&hash);
    hex[2 * sizeof(uint64_t)] = '\0';
    return strtoull(hex, NULL, 16);
}

/* An object names its source before its functions. */
static void add_object(void *context, const char *member, const struct image *object)
{
    (void)member;
    const char *source = NULL;
    for (struct section s = {0};
         object->header.e_type == ET_REL && image_next_section(object, &s);) {
        GElf_Sym entry;
        for (int i = 0; s.header.sh_type == SHT_SYMTAB && gelf_getsym(s.data, i, &entry); i++) {
            const char *mangled = elf_strptr(object->elf, s.header.sh_link, entry.st_name);
            if (mangled && GELF_ST_TYPE(entry.st_info) == STT_FILE)
                source = strrchr(mangled, '/') ? strrchr(mangled, '/') + 1 : mangled;
            if (!mangled || GELF_ST_TYPE(entry.st_info) != STT_FUNC || !entry.st_size)
                continue;
            AUTO_FREE char *name = function_table_name(mangled);
            struct named_function *function = function_table_find(context, name);
            if (!function)
                continue;
            function->code_hash += hash_code(object, &entry);
            if (!function->source)
                function->source = xstrdup(source);
        }
    }
}

void function_table_add_objects(struct function_table *table, const char *path)
{
    struct error unreadable; /* the sizes then tell which functions have changed */
    object_code_each(path, add_object, table, &unreadable);
}

void function_table_release(struct function_table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        free(table->items[i].name);
        free(table->items[i].source);
    }
    free(table->items);
    index_release(&table->places);
}
