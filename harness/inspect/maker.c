#include "harness/inspect/maker.h"

#include <string.h>

#include "analysis/base/text.h"
#include "harness/inspect/object_code.h"

/* Returns the number of compilations that the record tells of. */
static size_t read_record(struct maker *maker, const void *bytes, size_t length)
{
    AUTO_FREE char *text = memcpy(xcalloc(length + 1, 1), bytes, length);
    size_t count = 0;
    for (const char *line = text; line < text + length; line += strlen(line) + 1) {
        AUTO(strlist) flags = {0};
        strlist_split(&flags, line, " ");
        count += strlist_has(&flags, "-ffunction-sections");
        for (size_t i = 0; i < flags.count; i++)
            if (side_flag_frames(flags.items[i]))
                maker->frames = side_flag_frames(flags.items[i]);
            else if (text_ends_with(flags.items[i], "omit-leaf-frame-pointer"))
                maker->omits_leaves = text_starts_with(flags.items[i], "-momit");
    }
    return count;
}

/* LLVM's intermediate code is a stream of bits, but its strings lie in it as they are. */
static size_t read_bitcode_record(struct maker *maker, const struct image *object)
{
    static const char last[] = "-ffunction-sections -frecord-";
    size_t length = 0;
    const char *bytes = elf_rawfile(object->elf, &length);
    const char *end = memmem(bytes, length, last, strlen(last)), *start = end;
    while (end && start > bytes && start[-1])
        start--;
    return end ? read_record(maker, start, (size_t)(end - start) + strlen(last)) : 0;
}

static size_t count_sources(const struct image *object, const struct section *table)
{
    size_t count = 0;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table->data, i, &symbol); i++) {
        const char *name = GELF_ST_TYPE(symbol.st_info) == STT_FILE
                               ? elf_strptr(object->elf, table->header.sh_link, symbol.st_name)
                               : NULL;
        count += name && text_fits("*.@(c|cc|cp|cpp|cxx|c++|C)", name);
    }
    return count;
}

static bool names_compiler(const Elf_Data *comment)
{
    static const char *const names[] = {"GCC:", "clang", "rustc"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (memmem(comment->d_buf, comment->d_size, names[i], strlen(names[i])))
            return true;
    return false;
}

struct maker maker_of(const struct image *object)
{
    struct maker maker = {.has_ir = object_code_has_ir(object)};
    bool is_bitcode = maker.has_ir && elf_kind(object->elf) != ELF_K_ELF;
    size_t records = is_bitcode ? read_bitcode_record(&maker, object) : 0, sources = 0;
    for (struct section s = {0}; image_next_section(object, &s);)
        if (s.data && text_equal(s.name, ".GCC.command.line"))
            records += read_record(&maker, s.data->d_buf, s.data->d_size);
        else if (s.data && text_equal(s.name, ".comment"))
            maker.compiled |= names_compiler(s.data);
        else if (s.data && s.header.sh_type == SHT_SYMTAB)
            sources = count_sources(object, &s);
    maker.compiled |= sources > 0 || maker.has_ir;
    maker.recorded = records > 0;
    maker.joined = records > 1 || sources > 1;
    maker.mixed = records && sources > records;
    return maker;
}
