/* The files that some work looked at, each with what it found there. */
#pragma once

#include "analysis/base/record.h"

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

/* @path with its links followed, as far as it exists. NULL in the kernel's own file systems. */
char *footprint_real_place(const char *path);
/* Whether @path lies neither below one of the @folders nor in the kernel's own file systems, once
 * its links are followed. It need not exist. */
bool footprint_is_outside(const char *path, const struct strlist *folders);
/* Adds @path as it is now. */
void footprint_add(struct footprint *footprint, const char *path, enum file_use use);
/* The first path that is not as it was found, or NULL. */
const char *footprint_change(const struct footprint *footprint);
/* Takes every path as it is now. */
void footprint_renew(struct footprint *footprint);
void footprint_release(struct footprint *footprint);
