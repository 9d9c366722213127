#include "harness/audit/code_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/inspect/census.h"
#include "harness/inspect/sframe.h"

#define DAMAGED "it is damaged or cut short (get it again)"

void code_file_add_unreadable(struct audited_package *package, const char *shown, const char *why)
{
    *ARRAY_PUSH(package->files, package->file_count) = (struct audited_file){
        xstrdup(shown), .census.unknown = NOTE(CODE_FILE_UNREADABLE, "message", why)};
}

static bool lies_within(uint64_t offset, uint64_t size, uint64_t bytes)
{
    return offset <= bytes && size <= bytes - offset;
}

/* libelf leaves out what lies beyond the end of a file, and says nothing. */
static bool is_whole(const struct image *image, uint64_t bytes)
{
    const GElf_Ehdr *header = &image->header;
    size_t seen = 1;
    for (struct section s = {0}; image_next_section(image, &s); seen++)
        if (s.header.sh_type != SHT_NOBITS &&
            !lies_within(s.header.sh_offset, s.header.sh_size, bytes))
            return false;
    GElf_Phdr segment;
    for (int i = 0; !header->e_shnum && gelf_getphdr(image->elf, i, &segment); i++)
        if (!lies_within(segment.p_offset, segment.p_filesz, bytes))
            return false;
    return seen >= header->e_shnum && header->e_version == EV_CURRENT &&
           (header->e_type == ET_REL || header->e_phnum);
}

static bool holds_debug_symbols_only(const struct image *image)
{
    for (struct section s = {0}; image_next_section(image, &s);)
        if ((s.header.sh_flags & SHF_EXECINSTR) && s.header.sh_type == SHT_NOBITS)
            return !image_code_bytes(image);
    return false;
}

static void add_image(struct audited_package *package, const struct image *image, const char *shown,
                      uint64_t bytes)
{
    struct audited_file *file = ARRAY_PUSH(package->files, package->file_count);
    AUTO(sframe) sframe = {0};
    sframe_init(&sframe, image);
    *file = (struct audited_file){xstrdup(shown), bytes, .sframe_version = sframe.version,
                                  .sframe_refusal = note_copy(sframe.refusal),
                                  .soname = image_soname(image)};
    image_needs(image, &file->needs);
    census_count(&file->census, &file->signs, image);
}

/* A full disk leaves a program or a library empty, and a crash leaves zeros in it. */
static bool has_lost_its_start(const char *path, const struct stat *info)
{
    static const char zeros[sizeof(Elf64_Ehdr)];
    char start[sizeof(zeros)] = {0};
    if (!text_fits("lib*.so?(.+([0-9.]))", path_base(path)) &&
        !((info->st_mode & S_IXUSR) && text_fits("*/?(s)bin/+([!/])", path)))
        return false;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return read(fd, start, sizeof(start)) < 0 || !memcmp(start, zeros, sizeof(zeros));
}

void code_file_add(struct audited_package *package, const char *path, const char *shown)
{
    struct stat info;
    if (stat(path, &info) != 0) {
        code_file_add_unreadable(package, shown, strerror(errno));
        return;
    }
    if (access(path, R_OK) != 0) {
        AUTO_FREE char *why =
            xasprintf("%s (run the audit as a user who may read it)", strerror(errno));
        if ((info.st_mode & S_IXUSR) || text_fits("*.so?(.*)", path_base(path)))
            code_file_add_unreadable(package, shown, why);
        return;
    }
    if (!file_has_magic(path, ELF_MAGIC)) {
        if (has_lost_its_start(path, &info))
            code_file_add_unreadable(package, shown, DAMAGED);
        return;
    }
    AUTO(image) image = IMAGE_INIT;
    struct error not_elf; /* DAMAGED says all that the user can act on */
    if (!image_open(&image, path, &not_elf) || !is_whole(&image, (uint64_t)info.st_size))
        code_file_add_unreadable(package, shown, DAMAGED);
    else if (image_is_linked(&image) && !holds_debug_symbols_only(&image))
        add_image(package, &image, shown, (uint64_t)info.st_size);
}
