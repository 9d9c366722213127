/* The functions of some linked files by name, in a form that can be set against another build's. */
#pragma once

#include "analysis/base/index.h"
#include "analysis/study/study.h"
#include "harness/inspect/symbols.h"

/* All functions of one name, with the compiler's clones and split-off parts of them. */
struct named_function {
    char *name;
    char *source; /* the name of the file that it was compiled from, without folders; or NULL */
    enum framing framing;
    bool assembly;
    uint64_t bytes;
    uint64_t code_hash; /* of its code before linking, so that addresses do not count; 0: unknown */
};

/* Zero-initialised is empty. */
struct function_table {
    struct named_function *items;
    size_t count;
    struct index places;
    uint64_t unnamed_missing; /* the functions without a name that have FRAMING_MISSING */
};

/* Tells who made the code at @address. It may set *@input to the object file that held it. */
typedef enum provenance code_maker(const void *context, uint64_t address, const char **input);

/* Adds the functions of the linked @image, except those that @maker says were made elsewhere. */
void function_table_add(struct function_table *table, const struct image *image, code_maker *maker,
                        const void *context);
/* Gives the functions that @table has already their sources and hashes, from an object file or an
 * archive that went into the link. */
void function_table_add_objects(struct function_table *table, const char *path);
/* Returns NULL if there is none of that @name. */
struct named_function *function_table_find(const struct function_table *table, const char *name);
void function_table_release(struct function_table *table);

/* The name under which a table lists the symbol @mangled. The caller frees it. */
char *function_table_name(const char *mangled);
