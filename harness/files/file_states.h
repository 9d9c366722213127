/* Remembers the files that a build or a workload used, to tell later whether any has changed. */
#pragma once

#include "analysis/base/record.h"

/* What was done with a file. A probe only asks about it, and an update reads and writes it. */
enum file_use { USE_NONE, USE_PROBE, USE_LIST, USE_READ, USE_WRITE, USE_UPDATE };

struct mark {
    char *path;
    enum file_use use;
    char *found; /* a digest of as much as that use can see */
};

struct footprint {
    struct mark *marks;
    size_t count;
};

extern const struct record_type footprint_type;

/* Returns a new @path with links followed as far as it exists. NULL for the kernel's own files. */
char *footprint_real_place(const char *path);
/* Whether @path has such a real place, and that lies below none of the @folders. */
bool footprint_is_outside(const char *path, const struct strlist *folders);
/* Records the present state of @path, which need not exist. */
void footprint_add(struct footprint *footprint, const char *path, enum file_use use);
/* Borrows the first path whose state differs from the recorded one, or returns NULL. */
const char *footprint_change(const struct footprint *footprint);
/* Records the present state of every path anew. */
void footprint_renew(struct footprint *footprint);
void footprint_release(struct footprint *footprint);
