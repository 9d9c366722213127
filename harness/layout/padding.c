#include "harness/layout/padding.h"

#include <ar.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "harness/layout/mapped.h"

static void add_gap(struct strbuf *out, size_t size)
{
    char gap[256];
    memset(gap, GAP_BYTE, sizeof(gap));
    for (size_t done = 0; done < size; done += sizeof(gap))
        strbuf_add(out, gap, MIN(size - done, sizeof(gap)));
}

struct copy {
    struct mapped from;
    const struct object_code *code;
    const uint32_t *gaps;
    size_t next; /* the first section of @code that is not yet written */
    int fd;
    struct moved_member {
        uint64_t from, to;
    } * members;
    size_t member_count;
};

static void copy_release(struct copy *copy)
{
    mapped_release(&copy->from);
    fd_close_at(&copy->fd);
    free(copy->members);
}

/* Fills the empty @out with the object, or other member, that has @size bytes from offset @at. */
static void pad_object(struct copy *copy, struct strbuf *out, size_t at, size_t size)
{
    const struct object_code *code = copy->code;
    strbuf_add(out, copy->from.bytes + at, size);
    for (; copy->next < code->count && code->sections[copy->next].object_at == at; copy->next++) {
        const struct code_section *section = &code->sections[copy->next];
        uint32_t gap = copy->gaps[copy->next];
        if (!gap)
            continue;
        Elf64_Shdr header;
        memcpy(&header, copy->from.bytes + section->header_at, sizeof(header));
        header.sh_offset = out->length;
        header.sh_size += gap;
        memcpy(out->data + (section->header_at - at), &header, sizeof(header));
        strbuf_add(out, copy->from.bytes + section->code_at, section->size);
        add_gap(out, gap);
    }
}

static int by_old_offset(const void *left, const void *right)
{
    const struct moved_member *a = left, *b = right;
    return COMPARE(a->from, b->from);
}

static uint64_t read_big_endian(const char *bytes, size_t width)
{
    uint64_t number = 0;
    for (size_t i = 0; i < width; i++)
        number = number << 8 | (uint8_t)bytes[i];
    return number;
}

/* The @index is a count, and then the offset of a member for each symbol, in @width bytes each. */
static bool update_index(const struct copy *copy, struct strbuf *index, size_t width)
{
    uint64_t count = index->length < width ? 0 : read_big_endian(index->data, width);
    for (size_t i = 1; i <= count && (i + 1) * width <= index->length; i++) {
        char *entry = index->data + i * width;
        const struct moved_member key = {read_big_endian(entry, width), 0},
                                  *member = bsearch(&key, copy->members, copy->member_count,
                                                    sizeof(key), by_old_offset);
        for (size_t byte = 0; member && byte < width; byte++)
            entry[byte] = (char)(member->to >> 8 * (width - 1 - byte));
    }
    return pwrite(copy->fd, index->data, index->length, SARMAG + sizeof(struct ar_hdr)) ==
           (ssize_t)index->length;
}

static bool pad_archive(struct copy *copy)
{
    AUTO(strbuf) index = {0};
    size_t index_width = 0;
    struct ar_hdr header;
    bool ok = fd_write_all(copy->fd, ARMAG, SARMAG);
    for (size_t from = SARMAG, to = SARMAG; ok && from + sizeof(header) <= copy->from.size;) {
        *ARRAY_PUSH(copy->members, copy->member_count) = (struct moved_member){from, to};
        memcpy(&header, copy->from.bytes + from, sizeof(header));
        from += sizeof(header);
        char digits[sizeof(header.ar_size) + 1] = {0};
        size_t size = strtoull(memcpy(digits, header.ar_size, sizeof(header.ar_size)), NULL, 10);
        AUTO(strbuf) member = {0};
        size = MIN(size, copy->from.size - from);
        pad_object(copy, &member, from, size);
        if (copy->member_count == 1) {
            index_width = !memcmp(header.ar_name, "/ ", 2)        ? 4
                          : !memcmp(header.ar_name, "/SYM64/", 7) ? 8
                                                                  : 0;
            strbuf_add(&index, member.data, index_width ? member.length : 0);
        }
        snprintf(digits, sizeof(digits), "%-10zu", member.length);
        memcpy(header.ar_size, digits, sizeof(header.ar_size));
        if (member.length % 2)
            strbuf_putc(&member, '\n');
        ok = fd_write_all(copy->fd, &header, sizeof(header)) &&
             fd_write_all(copy->fd, member.data, member.length);
        from += size + size % 2;
        to += sizeof(header) + member.length;
    }
    return ok && (!index_width || update_index(copy, &index, index_width));
}

bool padding_copy(const char *from, const struct object_code *code, const uint32_t *gaps,
                  const char *to, struct error *err)
{
    AUTO(copy) copy = {.code = code, .gaps = gaps, .fd = file_create_anew(to, 0600, err)};
    if (copy.fd < 0 || !mapped_open(&copy.from, from, err))
        return false;
    if (copy.from.size >= SARMAG && !memcmp(copy.from.bytes, ARMAG, SARMAG))
        return pad_archive(&copy) || error_errno(err, "cannot write %s", to);
    AUTO(strbuf) object = {0};
    pad_object(&copy, &object, 0, copy.from.size);
    return fd_write_all(copy.fd, object.data, object.length) ||
           error_errno(err, "cannot write %s", to);
}

/* The sections of a filler, after the null one. */
enum { CODE = 1, STACK_NOTE, PROPERTY_NOTE, SYMBOLS, STRINGS, SECTIONS };

/* The start of a filler's file. Its strings and its code follow. */
struct filler {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SECTIONS];
    Elf64_Sym symbols[2];
    /* An object without this note would switch off the whole file's protection of branches. */
    struct {
        Elf64_Nhdr header;
        char owner[4];
        uint32_t type, size, features, padding;
    } property;
};

static uint32_t add_string(struct strbuf *strings, const char *text)
{
    size_t offset = strings->length;
    strbuf_add(strings, text, strlen(text) + 1);
    return (uint32_t)offset;
}

bool padding_make_filler(const char *path, const char *name, const char *symbol, uint32_t size,
                         uint32_t alignment, struct error *err)
{
    struct filler filler = {
        .header = {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   ET_REL,
                   EM_X86_64,
                   EV_CURRENT,
                   .e_shoff = offsetof(struct filler, sections),
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = SECTIONS,
                   .e_shstrndx = STRINGS},
        .sections = {[CODE] = {0, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, .sh_size = size,
                               .sh_addralign = alignment},
                     [STACK_NOTE] = {0, SHT_PROGBITS, .sh_offset = sizeof(filler),
                                     .sh_addralign = 1},
                     [PROPERTY_NOTE] = {0, SHT_NOTE, SHF_ALLOC, 0,
                                        offsetof(struct filler, property), sizeof(filler.property),
                                        .sh_addralign = 8},
                     [SYMBOLS] = {0, SHT_SYMTAB, 0, 0, offsetof(struct filler, symbols),
                                  sizeof(filler.symbols), STRINGS, 1, 8, sizeof(Elf64_Sym)},
                     [STRINGS] = {0, SHT_STRTAB, .sh_offset = sizeof(filler), .sh_addralign = 1}},
        .symbols[1] = {0, ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE), STV_HIDDEN, .st_shndx = CODE},
        .property = {{4, 16, NT_GNU_PROPERTY_TYPE_0},
                     "GNU",
                     GNU_PROPERTY_X86_FEATURE_1_AND,
                     4,
                     GNU_PROPERTY_X86_FEATURE_1_IBT | GNU_PROPERTY_X86_FEATURE_1_SHSTK,
                     0}};
    const char *names[SECTIONS] = {"",        name,     ".note.GNU-stack", ".note.gnu.property",
                                   ".symtab", ".strtab"};
    AUTO(strbuf) rest = {0};
    for (size_t i = 0; i < SECTIONS; i++)
        filler.sections[i].sh_name = add_string(&rest, names[i]);
    filler.symbols[1].st_name = add_string(&rest, symbol);
    filler.sections[STRINGS].sh_size = rest.length;
    filler.sections[CODE].sh_offset = sizeof(filler) + rest.length;
    add_gap(&rest, size);
    AUTO_CLOSE int fd = file_create_anew(path, 0600, err);
    return fd >= 0 && ((fd_write_all(fd, &filler, sizeof(filler)) &&
                        fd_write_all(fd, rest.data, rest.length)) ||
                       error_errno(err, "cannot write %s", path));
}
