#include "harness/inspect/object_code.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"

static bool holds_ir(const struct image *object)
{
    size_t length = 0;
    const char *bytes = elf_rawfile(object->elf, &length);
    bool has_ir = bytes && length >= 4 && memcmp(bytes, "BC\xc0\xde", 4) == 0;
    for (struct section s = {0}; !has_ir && image_next_section(object, &s);)
        has_ir = text_starts_with(s.name, ".gnu.lto_") || text_equal(s.name, ".llvm.lto");
    return has_ir;
}

static void add_object(void *context, const char *member, const struct image *object)
{
    struct object_code *code = context;
    size_t length = 0;
    elf_rawfile(object->elf, &length);
    code->has_ir |= holds_ir(object);
    int native = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB;
    if (object->header.e_type != ET_REL || object->header.e_ident[EI_CLASS] != ELFCLASS64 ||
        object->header.e_ident[EI_DATA] != native)
        return;
    uint64_t object_at = (uint64_t)elf_getbase(object->elf);
    for (struct section s = {0}; image_next_section(object, &s);) {
        if (!(s.header.sh_flags & SHF_EXECINSTR) || s.header.sh_offset > length ||
            s.header.sh_size > length - s.header.sh_offset)
            continue;
        *ARRAY_PUSH(code->sections, code->count) = (struct code_section){
            .member = xstrdup(member),
            .name = xstrdup(s.name),
            .object_at = object_at,
            .header_at =
                object_at + object->header.e_shoff + elf_ndxscn(s.handle) * sizeof(Elf64_Shdr),
            .code_at = object_at + s.header.sh_offset,
            .size = s.header.sh_size,
            .alignment = s.header.sh_addralign ? s.header.sh_addralign : 1,
            .is_text = s.data && s.header.sh_size &&
                       (text_equal(s.name, ".text") || text_starts_with(s.name, ".text."))};
    }
}

static struct image object_in(Elf *elf)
{
    struct image object = {.fd = -1, .elf = elf};
    gelf_getehdr(elf, &object.header);
    return object;
}

bool object_code_each(const char *path,
                      void (*visit)(void *context, const char *member, const struct image *object),
                      void *context, struct error *err)
{
    AUTO(image) file = IMAGE_INIT;
    if (!image_begin(&file, path, err))
        return false;
    if (elf_kind(file.elf) != ELF_K_AR) {
        struct image object = object_in(file.elf);
        visit(context, NULL, &object);
        return true;
    }
    Elf_Cmd next = ELF_C_READ_MMAP;
    for (Elf *member; (member = elf_begin(file.fd, next, file.elf));) {
        const Elf_Arhdr *header = elf_getarhdr(member);
        struct image object = object_in(member);
        visit(context, header ? header->ar_name : "", &object);
        next = elf_next(member);
        elf_end(member);
    }
    return true;
}

bool object_code_read(struct object_code *code, const char *path, struct error *err)
{
    return object_code_each(path, add_object, code, err);
}

void object_code_release(struct object_code *code)
{
    for (size_t i = 0; i < code->count; i++) {
        free(code->sections[i].member);
        free(code->sections[i].name);
    }
    free(code->sections);
    *code = (struct object_code){0};
}

/* Returns the number of compilations whose flags the record holds. */
static size_t read_record(struct compile_facts *compile_facts, const void *bytes, size_t length)
{
    AUTO_FREE char *text = memcpy(xcalloc(length + 1, 1), bytes, length);
    size_t count = 0;
    for (const char *line = text; line < text + length; line += strlen(line) + 1) {
        AUTO(strlist) flags = {0};
        strlist_split(&flags, line, " ");
        count += strlist_has(&flags, "-ffunction-sections");
        for (size_t i = 0; i < flags.count; i++)
            if (side_flag_frames(flags.items[i]))
                compile_facts->frames = side_flag_frames(flags.items[i]);
            else if (text_ends_with(flags.items[i], "omit-leaf-frame-pointer"))
                compile_facts->omits_leaves = text_starts_with(flags.items[i], "-momit");
    }
    return count;
}

/* LLVM's intermediate code is a stream of bits, but its strings lie in it as they are. */
static size_t read_bitcode_record(struct compile_facts *compile_facts, const struct image *object)
{
    static const char last[] = "-ffunction-sections -frecord-";
    size_t length = 0;
    const char *bytes = elf_rawfile(object->elf, &length);
    const char *end = memmem(bytes, length, last, strlen(last)), *start = end;
    while (end && start > bytes && start[-1])
        start--;
    return end ? read_record(compile_facts, start, (size_t)(end - start) + strlen(last)) : 0;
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

struct compile_facts compile_facts_of(const struct image *object)
{
    struct compile_facts compile_facts = {.has_ir = holds_ir(object)};
    bool is_bitcode = compile_facts.has_ir && elf_kind(object->elf) != ELF_K_ELF;
    size_t records = is_bitcode ? read_bitcode_record(&compile_facts, object) : 0, sources = 0;
    for (struct section s = {0}; image_next_section(object, &s);)
        if (s.data && text_equal(s.name, RECORD_SWITCHES_SECTION))
            records += read_record(&compile_facts, s.data->d_buf, s.data->d_size);
        else if (s.data && text_equal(s.name, ".comment"))
            compile_facts.compiled |= names_compiler(s.data);
        else if (s.data && s.header.sh_type == SHT_SYMTAB)
            sources = count_sources(object, &s);
    compile_facts.compiled |= sources > 0 || compile_facts.has_ir;
    compile_facts.recorded = records > 0;
    compile_facts.joined = records > 1 || sources > 1;
    compile_facts.mixed = records && sources > records;
    return compile_facts;
}
