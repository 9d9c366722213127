/* Operations on a folder and all that is in it. Symbolic links are never followed. */
#pragma once

#include <sys/stat.h>

#include "analysis/base/error.h"

/* Marks a folder as a cache, by the Cache Directory Tagging convention. */
#define CACHE_TAG "CACHEDIR.TAG"

struct tree_entry {
    const char *path;
    const char *relative;
    struct stat info;
};

typedef bool tree_visitor(void *context, const struct tree_entry *entry, struct error *err);

/* Visits what is below @root in sorted order, a folder before its content. */
bool tree_walk(const char *root, tree_visitor *visit, void *context, struct error *err);
/* Whether @path is .git, a study or a cache, none of which is part of a source. */
bool tree_is_not_source(const char *path);
/* This function, tree_hash() and tree_copy() skip whatever tree_is_not_source() accepts. */
bool tree_walk_source(const char *root, tree_visitor *visit, void *context, struct error *err);

/* Hashes names, content, link targets and the execute bit. @root may be a file. */
bool tree_hash(const char *root, char **hex, struct error *err);
/* Copies the content of @from into @to. Files keep their times, since make goes by them. */
bool tree_copy(const char *from, const char *to, struct error *err);
/* Removes the file or folder at @path. A missing one is no error. */
bool tree_remove(const char *path, struct error *err);
/* Leaves @path an empty folder. */
bool tree_reset(const char *path, struct error *err);
