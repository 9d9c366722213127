/* Seeded placements of a build's functions.
 *
 * Every function is compiled into a section of its own. A layout enlarges the size that each
 * section's header states, in private copies of the objects, and runs the build's own link
 * command again. The linker then leaves a gap after each function and keeps their order, and
 * this works inside archives too. The gaps hold whatever follows in the object, and are never
 * executed. GNU ld and lld accept such objects; gold does not. */
#pragma once

#include "analysis/base/strlist.h"
#include "harness/inspect/object_code.h"
#include "harness/layout/link.h"

struct padded_input {
    char *path;
    struct object_code code;
};

struct relink {
    const struct link *link;
    char *folder;
    struct strlist argv;
    struct padded_input *inputs;
    size_t input_count;
    bool takes_lead; /* the linker accepts a script that moves the start of the code */
};

struct layouts {
    const char *tree; /* the build's, borrowed */
    struct relink *relinks;
    size_t count;
};

/* Makes @link one of those that a layout varies. Fails with the reason if that is impossible,
 * which includes a plain relink not giving back the very code that the build made. */
bool layouts_add(struct layouts *layouts, const struct link *link, struct error *err);
/* Relinks, and puts the results in the build's tree. Disk use is that of one layout. */
bool layouts_apply(const struct layouts *layouts, uint64_t seed, struct error *err);
/* Puts the default links back. */
bool layouts_restore(const struct layouts *layouts, struct error *err);
/* Restores, and removes the private copies. */
void layouts_release(struct layouts *layouts);
