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
    bool out_of_files; /* it has no image only because we ran out of descriptors */
    size_t tag;        /* starts at 0; the code that counts samples may use it as it likes */
    /* Empty until object_load(): */
    bool loaded;
    struct unwind unwind;
    struct sframe sframe;
    struct symbols symbols;
    struct symbol rest; /* stands for whatever no symbol covers */
};

/* The object is reported as @path, and read from @file. It has no image if @file is NULL or cannot
 * be opened as ELF. */
struct object *object_new(const char *path, enum object_kind kind, const char *file);
/* Reads the tables and the symbols, unless that has been done. */
void object_load(struct object *object);
void object_free(struct object *object);
