/* A file that sampled processes have mapped as code, and its tables. */
#pragma once

#include "analysis/audit/stacks.h"
#include "harness/inspect/sframe.h"
#include "harness/inspect/symbols.h"

/* Code without a file, such as a JIT's, is an object without an image. */
struct object {
    char *path;
    enum object_kind kind;
    struct image image;
    bool out_of_files; /* why it has no image, which then says nothing about the file */
    size_t tag;        /* for the user; starts at 0 */
    /* Empty until object_load(): */
    bool loaded;
    struct unwind unwind;
    struct sframe sframe;
    struct symbols symbols;
    struct symbol rest; /* stands for whatever no symbol covers */
};

/* Opens @file, unless that is NULL. One that is no ELF file leaves it without an image. */
struct object *object_new(const char *path, enum object_kind kind, const char *file);
/* Reads its tables, the first time. */
void object_load(struct object *object);
void object_free(struct object *object);
