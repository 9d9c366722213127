/* The code in object files and archives, as layouts need to know it. */
#pragma once

#include "analysis/base/error.h"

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

/* Lists the .text sections of an object file, or of an archive's members. Objects that are not
 * 64-bit in this machine's byte order add none. */
bool object_code_read(struct object_code *code, const char *path, struct error *err);
void object_code_release(struct object_code *code);
