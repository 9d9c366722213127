/* The files that an audit at rest must look at, and the packages that they belong to. */
#pragma once

#include "analysis/audit/inventory.h"
#include "analysis/base/index.h"

struct work_item {
    char *path;
    size_t package; /* in the inventory */
    uint64_t bytes;
    bool is_archive; /* a .deb or .rpm, which is all of its package */
};

struct worklist {
    struct work_item *items;
    size_t count;
    struct index seen; /* a file with several names is listed under the first */
};

/* Adds what is in the folders and files at @paths, or with none what is installed. */
bool worklist_make(struct worklist *list, struct inventory *inventory, const struct strlist *paths,
                   struct error *err);
/* Adds all files below @dir, which an archive was unpacked into, for the package number 0. */
void worklist_add_unpacked(struct worklist *list, struct inventory *inventory, const char *dir);
void worklist_release(struct worklist *list);
