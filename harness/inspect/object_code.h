/* The code in object files and archives, as layouts need to know it. */
#pragma once

#include "analysis/base/error.h"
#include "harness/inspect/image.h"

/* A section of code in an object file, whose size field says how much room the linker leaves. */
struct code_section {
    uint64_t size_field; /* its place in the file or archive */
    uint64_t size;
    uint64_t alignment;
    uint64_t spare; /* bytes that follow it in its object */
};

struct object_code {
    struct code_section *sections;
    size_t count;
    bool has_ir; /* some code is only generated at link time */
};

/* Visits the object at @path, or each of an archive's with its name as the @member. An object's
 * header is zero unless it is ELF. */
bool object_code_each(const char *path,
                      void (*visit)(void *context, const char *member, const struct image *object),
                      void *context, struct error *err);
/* Whether it holds intermediate code for link-time optimisation. */
bool object_code_has_ir(const struct image *object);

/* Lists the .text sections of an object file, or of an archive's members. Objects that are not
 * 64-bit in this machine's byte order add none. */
bool object_code_read(struct object_code *code, const char *path, struct error *err);
void object_code_release(struct object_code *code);
