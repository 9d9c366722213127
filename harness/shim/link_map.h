/* Reads where a linker put its inputs, from the map that GNU ld, gold, lld or mold writes. */
#pragma once

#include "analysis/base/strlist.h"
#include "harness/inspect/unwind.h"

/* It points into the line being read. */
struct placement {
    struct address_range range;
    const char *input; /* "FILE" or "ARCHIVE(MEMBER)" */
    const char *section;
};

/* Reports what went into the output sections with these @names. */
void link_map_read(const char *path, const struct strlist *names,
                   void (*place)(void *context, const struct placement *placement), void *context);
