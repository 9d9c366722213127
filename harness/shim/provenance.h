/* Tells where each piece of code in a linked file came from: whether this build compiled it with
 * the variant's flags, and if not, why not. */
#pragma once

#include "analysis/study/study.h"
#include "harness/inspect/image.h"
#include "harness/inspect/unwind.h"

/* The build in which a link happens. */
struct link_setting {
    char *workspace;
    char *builds;       /* the folder of all workspaces, including those of its libraries */
    double started_s;   /* files from before this time were not made by the build */
    enum frames frames; /* what the variant asks for */
    bool has_exempt;    /* the suite lets some files keep their own flags */
};

extern const struct record_type link_setting_type;

struct piece {
    struct address_range range;
    enum provenance provenance;
    char *input; /* "FILE" or "ARCHIVE(MEMBER)", without folders */
};

/* The pieces of a file that were not rebuilt with the variant's flags. */
struct pieces {
    bool known;          /* false if the linker's map could not be read */
    struct piece *items; /* by address */
    size_t count;
};

extern const struct record_type pieces_type;

/* Fills the zeroed @pieces of the linked file @output from the linker's @map. The objects and
 * archives of the link must still exist. @inputs names those that LTO may hide from the map. */
void provenance_find(struct pieces *pieces, const struct image *output, const char *map,
                     const struct strlist *inputs, const struct link_setting *setting);
/* Returns the provenance of the code at @address. If a piece holds it, also sets *@input. */
enum provenance provenance_at(const struct pieces *pieces, uint64_t address, const char **input);
/* Forgets the addresses, after the code has been moved. If the variant's flags missed a piece or
 * were overruled in it, the first such piece then covers the whole file. All others are dropped. */
void provenance_blur(struct pieces *pieces);
