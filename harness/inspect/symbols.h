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

/* Code that only the unwind tables know becomes nameless symbols. */
void symbols_init(struct symbols *symbols, const struct image *image, const struct unwind *unwind);
struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);
void symbols_release(struct symbols *symbols);

/* Whether it names the sources of its objects, and all but the start-up code's are assembly. */
bool symbols_show_only_assembly(const struct image *image);

/* Demangled, and with a split-off cold part named as its function. */
char *symbol_display_name(const char *mangled);
