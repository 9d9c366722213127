/* A clean system of one release of Debian, in the cache. Its files all belong to the user, and it
 * never changes once it is made. docs/roots.md describes them. */
#pragma once

#include "analysis/base/strlist.h"
#include "harness/files/cache.h"

/* Zero-initialised is none. */
struct root {
    char *dir;
    char *release;
    char *apt;               /* the lists and downloads that all roots of the release share */
    struct strlist packages; /* as NAME=VERSION */
};

/* What a root has beyond its parent. It only borrows. */
struct root_additions {
    const char *user; /* the target, for messages */
    const struct strlist *packages;
    const char *control; /* a debian/control whose build dependencies it gets, or NULL */
    const char *profiles;
};

/* Fails, with what to install or to do instead, unless this user can make roots. */
bool root_check(const char *name, struct error *err);
/* Whether @name means this system's own release. */
bool root_is_native(const char *name);
/* The one with no more than every build needs. */
bool root_open_base(struct root *root, const char *name, const struct cache *cache,
                    const struct observer *observer, struct error *err);
bool root_open_child(struct root *root, const struct root *parent,
                     const struct root_additions *additions, const struct cache *cache,
                     const struct observer *observer, struct error *err);
/* Its sources.list. */
char *root_repositories(const struct root *root);
void root_release(struct root *root);
