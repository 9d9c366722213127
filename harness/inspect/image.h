/* An ELF file, and the facts that its headers give. Only this folder uses libelf. */
#pragma once

#include <gelf.h>

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"

#define ELF_MAGIC "\177ELF"

struct image {
    int fd;
    Elf *elf;
    GElf_Ehdr header;
};

#define IMAGE_INIT                                                                                 \
    {                                                                                              \
        .fd = -1                                                                                   \
    }

struct section {
    GElf_Shdr header;
    const char *name;
    Elf_Data *data; /* NULL if it has no bytes in the file */
    Elf_Scn *handle;
};

bool image_open(struct image *image, const char *path, struct error *err);
/* Opens any file, such as an archive, and leaves @header unset. */
bool image_begin(struct image *image, const char *path, struct error *err);
void image_release(struct image *image);
/* Whether it is an executable or a shared library. */
bool image_is_linked(const struct image *image);
/* `for (struct section s = {0}; image_next_section(image, &s);)` */
bool image_next_section(const struct image *image, struct section *section);
/* Whether it holds code other than the linker's stubs and the start-up code. */
bool section_has_functions(const struct section *section);

/* Both return NULL if there is none. */
char *image_build_id(const struct image *image);
char *image_soname(const struct image *image);
/* Adds the names of the libraries that it asks for. */
void image_needs(const struct image *image, struct strlist *names);
/* The address of the code that is mapped from @offset in the file. */
uint64_t image_code_address(const struct image *image, uint64_t offset);
/* Of its executable sections. */
uint64_t image_code_bytes(const struct image *image);
char *image_code_hash(const struct image *image);
/* Of .eh_frame and its index. */
uint64_t image_eh_frame_bytes(const struct image *image);
/* Of the sections whose names fit @pattern, as in text_fits(). */
uint64_t image_section_bytes(const struct image *image, const char *pattern);
