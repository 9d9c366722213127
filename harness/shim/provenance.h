/* Who made each piece of the code in a linked file. */
#pragma once

#include "analysis/study/study.h"
#include "harness/inspect/image.h"
#include "harness/inspect/unwind.h"

/* The build in which a link happens. */
struct link_setting {
    char *workspace;
    char *builds; /* holds the workspaces of the libraries that it uses too */
    double started_s;
    enum frames frames;
    bool has_exempt; /* the suite lets some files keep their own flags */
};

extern const struct record_type link_setting_type;

struct piece {
    struct address_range range;
    enum provenance provenance;
    char *input; /* "FILE" or "ARCHIVE(MEMBER)", without folders */
};

/* Rebuilt code, which is most of it, is left out. */
struct pieces {
    bool known;
    struct piece *items; /* by address */
    size_t count;
};

extern const struct record_type pieces_type;

/* From the linker's @map, while the link's @inputs, objects and archives, are still there. */
void provenance_find(struct pieces *pieces, const struct image *output, const char *map,
                     const struct strlist *inputs, const struct link_setting *setting);
/* Also sets *@input, unless the code is rebuilt. */
enum provenance provenance_at(const struct pieces *pieces, uint64_t address, const char **input);
/* For when the code has been moved: what the flags missed may then be anywhere. */
void provenance_blur(struct pieces *pieces);
