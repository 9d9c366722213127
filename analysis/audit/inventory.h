/* The facts that an audit of files collects about the programs and libraries of packages. */
#pragma once

#include "analysis/audit/frames.h"

struct audited_file {
    char *path;
    uint64_t bytes;
    struct census census; /* without the hash */
    struct census_signs signs;
    uint64_t sframe_version; /* 0 without SFrame */
    struct note *sframe_refusal;
    char *soname;         /* may be NULL */
    struct strlist needs; /* the names of the libraries that it asks for */
};

/* Files that belong to no package are listed as one, named by the path that the user gave. */
struct audited_package {
    char *name;
    char *source, *version, *arch; /* NULL for files that belong to no package */
    struct audited_file *files;
    size_t file_count;
};

struct inventory {
    struct audited_package *packages; /* some may have no files */
    size_t count;
};

extern const struct record_type audited_package_type;

void audited_package_release(struct audited_package *package);
void inventory_release(struct inventory *inventory);
