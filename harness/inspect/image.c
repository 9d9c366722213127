#include "harness/inspect/image.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/text.h"

bool image_begin(struct image *image, const char *path, struct error *err)
{
    image->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (image->fd < 0)
        return error_errno(err, "cannot read %s", path);
    if (!path_is_file(path))
        return error_set(err, "%s is not a file: give an executable or a shared library", path);
    elf_version(EV_CURRENT);
    image->elf = elf_begin(image->fd, ELF_C_READ_MMAP, NULL);
    return image->elf || error_set(err, "%s is damaged: %s", path, elf_errmsg(-1));
}

bool image_open(struct image *image, const char *path, struct error *err)
{
    if (!image_begin(image, path, err))
        return false;
    if (gelf_getehdr(image->elf, &image->header))
        return true;
    if (file_has_magic(path, "#!"))
        return error_set(
            err, "%s is a script, not an ELF file (libtool keeps the real program in .libs/)",
            path);
    return error_set(err, "%s is not an ELF file: give an executable or a shared library", path);
}

void image_release(struct image *image)
{
    elf_end(image->elf);
    image->elf = NULL;
    fd_close_at(&image->fd);
}

bool image_is_linked(const struct image *image)
{
    return image->header.e_type == ET_EXEC || image->header.e_type == ET_DYN;
}

bool image_next_section(const struct image *image, struct section *section)
{
    size_t names;
    if (elf_getshdrstrndx(image->elf, &names) != 0)
        return false;
    section->handle = elf_nextscn(image->elf, section->handle);
    if (!section->handle || !gelf_getshdr(section->handle, &section->header))
        return false;
    const char *name = elf_strptr(image->elf, names, section->header.sh_name);
    section->name = name ? name : "";
    section->data = elf_getdata(section->handle, NULL);
    if (section->data && !section->data->d_buf)
        section->data = NULL;
    return true;
}

bool section_has_functions(const struct section *section)
{
    return (section->header.sh_flags & SHF_EXECINSTR) &&
           !text_fits(".@(plt*|iplt|init|fini)", section->name);
}

char *image_build_id(const struct image *image)
{
    const void *bytes;
    ssize_t length = dwelf_elf_gnu_build_id(image->elf, &bytes);
    struct strbuf hex = {0};
    for (ssize_t i = 0; i < length; i++)
        strbuf_printf(&hex, "%02x", ((const unsigned char *)bytes)[i]);
    return hex.data;
}

static void list_dynamic(const struct image *image, Elf64_Sxword tag, struct strlist *names)
{
    for (struct section s = {0}; image_next_section(image, &s);) {
        GElf_Dyn entry;
        for (int i = 0; s.header.sh_type == SHT_DYNAMIC && gelf_getdyn(s.data, i, &entry); i++) {
            const char *name = entry.d_tag == tag
                                   ? elf_strptr(image->elf, s.header.sh_link, entry.d_un.d_val)
                                   : NULL;
            if (name)
                strlist_add(names, name);
        }
    }
}

char *image_soname(const struct image *image)
{
    AUTO(strlist) names = {0};
    list_dynamic(image, DT_SONAME, &names);
    return names.count ? xstrdup(names.items[0]) : NULL;
}

void image_needs(const struct image *image, struct strlist *names)
{
    list_dynamic(image, DT_NEEDED, names);
}

uint64_t image_code_address(const struct image *image, uint64_t offset)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
            offset < segment.p_offset + segment.p_filesz)
            return offset - segment.p_offset + segment.p_vaddr;
    return offset;
}

static bool holds_code(const struct section *section)
{
    return (section->header.sh_flags & SHF_EXECINSTR) && section->data;
}

uint64_t image_code_bytes(const struct image *image)
{
    uint64_t bytes = 0;
    for (struct section s = {0}; image_next_section(image, &s);)
        bytes += holds_code(&s) ? s.data->d_size : 0;
    return bytes;
}

char *image_code_hash(const struct image *image)
{
    struct hash hash;
    hash_init(&hash);
    for (struct section s = {0}; image_next_section(image, &s);)
        if (holds_code(&s))
            hash_add(&hash, s.data->d_buf, s.data->d_size);
    return hash_finish(&hash);
}

static char *hash_loaded(const struct image *image)
{
    struct hash hash;
    hash_init(&hash);
    for (struct section s = {0}; image_next_section(image, &s);)
        if (s.data && (s.header.sh_flags & SHF_ALLOC))
            hash_add(&hash, s.data->d_buf, s.data->d_size);
    return hash_finish(&hash);
}

bool image_loads_alike(const struct image *a, const struct image *b)
{
    AUTO_FREE char *first = hash_loaded(a);
    AUTO_FREE char *second = hash_loaded(b);
    return text_equal(first, second);
}

uint64_t image_section_bytes(const struct image *image, const char *pattern)
{
    uint64_t bytes = 0;
    for (struct section s = {0}; image_next_section(image, &s);)
        bytes += s.data && text_fits(pattern, s.name) ? s.data->d_size : 0;
    return bytes;
}

uint64_t image_eh_frame_bytes(const struct image *image)
{
    return image_section_bytes(image, ".eh_frame?(_hdr)");
}
