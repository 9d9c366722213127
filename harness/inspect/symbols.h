/* The functions of an ELF file, by address. */
#pragma once

#include "harness/inspect/census.h"

struct symbol {
    struct address_range range;
    const char *name; /* as mangled, and owned by the image; NULL if it has none */
    size_t tag;       /* starts at 0; the code that looks symbols up may use it as it likes */
    bool examined;    /* a cache for that code: whether @use has been filled in */
    struct frame_use use;
};

struct symbols {
    struct image debug; /* the separate file that the names come from, if any */
    struct symbol *items;
    size_t count;
};

/* Takes the names from .symtab, or else from an installed debug file, or else from .dynsym. A
 * function that only @unwind knows becomes a symbol without a name. */
void symbols_init(struct symbols *symbols, const struct image *image, const struct unwind *unwind);
/* Like symbols_init(), but also takes the labels to which assembly has given no size. Each reaches
 * as far as the next function. */
void symbols_init_with_labels(struct symbols *symbols, const struct image *image,
                              const struct unwind *unwind);
/* Returns NULL if no function covers @address. */
struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);
void symbols_release(struct symbols *symbols);

/* Whether the symbols name the file's sources, and all but the start-up code are assembly. */
bool symbols_show_only_assembly(const struct image *image);

/* Demangles a name, and names a split-off cold part as its function. The caller frees it. */
char *symbol_display_name(const char *mangled);
