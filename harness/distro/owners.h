/* The installed packages that files belong to. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"
#include "harness/suite/suite.h"

/* All NULL if no package has the file. */
struct owner {
    char *binary;
    char *source;
    char *version; /* of the source */
};

struct owners {
    enum packaging packaging; /* of this system */
    struct owner *items;      /* for each path */
    size_t count;
};

/* Fails on a system with neither dpkg nor rpm. */
bool owners_find(struct owners *owners, const struct strlist *paths, struct error *err);
void owners_release(struct owners *owners);
