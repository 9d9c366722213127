/* An ELF file, and the facts that its headers give. Only this folder uses libelf. */
#pragma once

#include <gelf.h>

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"

#define ELF_MAGIC "\177ELF"

/* Initialise it with IMAGE_INIT. It then needs image_release(), even if opening fails. */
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

/* Fails if @path is not an ELF file. */
bool image_open(struct image *image, const char *path, struct error *err);
/* Opens any file, such as an archive, and leaves @header unset. */
bool image_begin(struct image *image, const char *path, struct error *err);
void image_release(struct image *image);
/* Whether it is an executable or a shared library. */
bool image_is_linked(const struct image *image);
/* Steps through the sections: `for (struct section s = {0}; image_next_section(image, &s);)` */
bool image_next_section(const struct image *image, struct section *section);
/* Whether it holds code other than the linker's stubs and the start-up code. */
bool section_has_functions(const struct section *section);

/* Both return a string that the caller frees, or NULL if the file has none. */
char *image_build_id(const struct image *image);
char *image_soname(const struct image *image);
/* Adds the names of the libraries that the file needs (DT_NEEDED). */
void image_needs(const struct image *image, struct strlist *names);
/* Returns the address of the code that is mapped from @offset in the file. */
uint64_t image_code_address(const struct image *image, uint64_t offset);
/* Return the total size and the SHA-256 of the executable sections. */
uint64_t image_code_bytes(const struct image *image);
char *image_code_hash(const struct image *image);
/* Whether the sections that are loaded are the same in both, as after stripping. */
bool image_loads_alike(const struct image *a, const struct image *b);
/* Returns the size of .eh_frame and its index together. */
uint64_t image_eh_frame_bytes(const struct image *image);
/* Returns the total size of the sections whose names fit @pattern, as in text_fits(). */
uint64_t image_section_bytes(const struct image *image, const char *pattern);
