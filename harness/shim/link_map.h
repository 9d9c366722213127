/* Reads the map that GNU ld, gold, lld or mold writes for -Map. */
#pragma once

#include "harness/inspect/image.h"
#include "harness/inspect/unwind.h"

/* One input section, as the linker's map places it. The strings point into the map's reader. */
struct placement {
    struct address_range range;
    const char *input; /* "FILE" or "ARCHIVE(MEMBER)" */
    const char *section;
    const char *output; /* the name of the output section */
};

/* Visits each input section, even an empty one, that the map at @path puts among the functions of
 * the linked file @output. A map that cannot be read has none. */
void link_map_read(const char *path, const struct image *output,
                   void (*visit)(void *context, const struct placement *placement), void *context);
