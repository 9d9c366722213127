#include "harness/inspect/object_code.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"
#include "harness/inspect/image.h"

static void add_object(struct object_code *code, Elf *elf)
{
    size_t length = 0;
    const char *bytes = elf_rawfile(elf, &length);
    code->has_ir |= bytes && length >= 4 && memcmp(bytes, "BC\xc0\xde", 4) == 0;
    struct image object = {.fd = -1, .elf = elf};
    int native = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB;
    if (!gelf_getehdr(elf, &object.header) || object.header.e_type != ET_REL ||
        object.header.e_ident[EI_CLASS] != ELFCLASS64 || object.header.e_ident[EI_DATA] != native)
        return;
    for (struct section s = {0}; image_next_section(&object, &s);) {
        code->has_ir |= text_starts_with(s.name, ".gnu.lto_");
        bool is_text = text_equal(s.name, ".text") || text_starts_with(s.name, ".text.");
        if (!is_text || !s.data || !s.header.sh_size ||
            s.header.sh_offset + s.header.sh_size > length)
            continue;
        *ARRAY_PUSH(code->sections, code->count) = (struct code_section){
            .size_field = (uint64_t)elf_getbase(elf) + object.header.e_shoff +
                          elf_ndxscn(s.handle) * sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_size),
            .size = s.header.sh_size,
            .alignment = s.header.sh_addralign ? s.header.sh_addralign : 1,
            .spare = length - s.header.sh_offset - s.header.sh_size};
    }
}

bool object_code_read(struct object_code *code, const char *path, struct error *err)
{
    AUTO(image) file = IMAGE_INIT;
    if (!image_begin(&file, path, err))
        return false;
    if (elf_kind(file.elf) != ELF_K_AR) {
        add_object(code, file.elf);
        return true;
    }
    Elf_Cmd next = ELF_C_READ_MMAP;
    for (Elf *member; (member = elf_begin(file.fd, next, file.elf));) {
        add_object(code, member);
        next = elf_next(member);
        elf_end(member);
    }
    return true;
}

void object_code_release(struct object_code *code)
{
    free(code->sections);
    *code = (struct object_code){0};
}
