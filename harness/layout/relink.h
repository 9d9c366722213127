/* Makes each layout of one file by a real link. This is for the files that learn.h cannot learn. */
#pragma once

#include "harness/layout/effect.h"
#include "harness/layout/linker.h"

/* How a relink moves the start of the code: by a linker script, or by a gap in the first object. */
enum offset_method { OFFSET_NONE, OFFSET_BY_SCRIPT, OFFSET_BY_GAP };

struct relink {
    struct linker linker;
    const char *folder; /* holds a folder for each draw, with its inputs and its output */
    enum offset_method offset_method;
    double offset_share;        /* of the functions that the offset moves */
    char *code_sha256;          /* of a link without gaps */
    struct addresses functions; /* in that link */
    bool *follows_gap;          /* for each function: the whole gap before it takes effect */
};

/* Completes a @relink that has only its folder, and its linker's link and view. Fails unless gaps
 * show in the linked file. That has to be checked, since linkers drop parts of a layout in silence.
 */
bool relink_prepare(struct relink *relink, struct error *err);
/* Links the layout that @seed chooses into the folder of @draw. */
bool relink_draw(const struct relink *relink, size_t draw, uint64_t seed, struct error *err);
/* Returns the path of the file that relink_draw() makes for @draw. */
char *relink_output(const struct relink *relink, size_t draw);
/* Returns false unless the function at *@address in the default link follows a random gap. If
 * @drawn, changes *@address to the function's address in the layout of @draw. */
bool relink_locate(const struct relink *relink, bool drawn, size_t draw, uint64_t *address);
void relink_release(struct relink *relink);
