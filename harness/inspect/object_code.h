/* Object files and archives of them: where their code lies, and how they were compiled. */
#pragma once

#include "analysis/study/side.h"
#include "harness/inspect/image.h"

/* Makes a compiler write its flags into each object, where copying, archiving and stripping keep
 * them. It changes no code. */
#define RECORD_SWITCHES_FLAG "-frecord-gcc-switches"
#define RECORD_SWITCHES_SECTION ".GCC.command.line"

/* A section of code in an object file. Its offsets count from the start of the file or archive. */
struct code_section {
    char *member; /* NULL unless the object is in an archive */
    char *name;
    uint64_t object_at, header_at, code_at;
    uint64_t size;
    uint64_t alignment;
    bool is_text; /* it is .text or .text.*, and not empty */
};

struct object_code {
    struct code_section *sections;
    size_t count;
    bool has_ir; /* some code is only generated at link time */
};

/* What an object says about how it was compiled. */
struct compile_facts {
    bool compiled;      /* it names a compiler or a source in C or C++, as assembly does not */
    bool recorded;      /* it holds its flags by RECORD_SWITCHES_FLAG, and they include
                           -ffunction-sections */
    enum frames frames; /* what those flags say about frame pointers */
    bool omits_leaves;  /* they include -momit-leaf-frame-pointer */
    bool joined;        /* it was made from several compiled objects, as by ld -r */
    bool mixed;         /* some of those objects have recorded their flags, and some have not */
    bool has_ir;        /* it holds intermediate code for link-time optimisation */
};

/* Visits the object at @path, with a @member of NULL, or each member of the archive at @path. The
 * header of an object is zero unless it is ELF. Fails only if the file cannot be opened. */
bool object_code_each(const char *path,
                      void (*visit)(void *context, const char *member, const struct image *object),
                      void *context, struct error *err);
/* Examines an @object that object_code_each() is visiting. */
struct compile_facts compile_facts_of(const struct image *object);

/* Lists the sections of code in an object file, or in an archive's members. Objects that are not
 * 64-bit in this machine's byte order add none. */
bool object_code_read(struct object_code *code, const char *path, struct error *err);
void object_code_release(struct object_code *code);
