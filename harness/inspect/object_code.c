#include "harness/inspect/object_code.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"
#include "harness/inspect/image.h"

bool object_code_has_ir(const struct image *object)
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
    (void)member;
    struct object_code *code = context;
    size_t length = 0;
    elf_rawfile(object->elf, &length);
    code->has_ir |= object_code_has_ir(object);
    int native = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB;
    if (object->header.e_type != ET_REL || object->header.e_ident[EI_CLASS] != ELFCLASS64 ||
        object->header.e_ident[EI_DATA] != native)
        return;
    for (struct section s = {0}; image_next_section(object, &s);) {
        bool is_text = text_equal(s.name, ".text") || text_starts_with(s.name, ".text.");
        if (!is_text || !s.data || !s.header.sh_size ||
            s.header.sh_offset + s.header.sh_size > length)
            continue;
        *ARRAY_PUSH(code->sections, code->count) = (struct code_section){
            .size_field = (uint64_t)elf_getbase(object->elf) + object->header.e_shoff +
                          elf_ndxscn(s.handle) * sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_size),
            .size = s.header.sh_size,
            .alignment = s.header.sh_addralign ? s.header.sh_addralign : 1,
            .spare = length - s.header.sh_offset - s.header.sh_size};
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
    free(code->sections);
    *code = (struct object_code){0};
}
